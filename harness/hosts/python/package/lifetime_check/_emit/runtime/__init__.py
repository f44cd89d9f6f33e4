"""The helpers that scripts are made of. They are read as text, and never imported.

A script gets only the definitions that it uses, with their comments and without annotations. So
each signature fits one line, and the layout is kept tight.
"""
