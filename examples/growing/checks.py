import service


def check_good_request():
    return service.serve(b"42")


def check_bad_request():
    return service.serve(b"forty-two")
