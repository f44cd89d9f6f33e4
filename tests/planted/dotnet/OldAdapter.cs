using System;
using System.Collections.Generic;

namespace LifetimeCheck;

/// <summary>Stands for an earlier release's interface, which lacks members of today's.</summary>
internal interface IAdapter<T>
{
    string Name { get; }

    IReadOnlyDictionary<string, Func<Array, long[], T>> ArrayImports { get; }

    void Drop(T tensor);
}

internal sealed class OldAdapter : IAdapter<Array>
{
    string IAdapter<Array>.Name => "old";

    public IReadOnlyDictionary<string, Func<Array, long[], Array>> ArrayImports =>
        new Dictionary<string, Func<Array, long[], Array>> { ["Hold"] = (array, _) => array };

    public void Drop(Array tensor) { }
}
