#nullable enable

using System;
using System.Collections.Generic;

namespace LifetimeCheck;

/// <summary>
/// Forwards verbs to a library whose tensors have the type T, and judges nothing.
/// Compile this file into an assembly with one class that implements it, and has a constructor
/// that takes nothing or the string given as --lib. An exception from an import, a view or an
/// operation is a refusal. Members are bound by name, so an older copy of this file keeps working.
/// </summary>
public interface IAdapter<T> where T : class
{
    /// <summary>The target's name in case ids.</summary>
    string Name { get; }

    string Version => "";

    /// <summary>
    /// By the name of the function that findings blame. Each takes a one-dimensional array and a
    /// shape, and makes a tensor by sharing or copying the array.
    /// </summary>
    IReadOnlyDictionary<string, Func<Array, long[], T>> ArrayImports { get; }

    /// <summary>By name. Each is looped on a live tensor, and disposes of its results.</summary>
    IReadOnlyDictionary<string, Action<T>> Operations => new Dictionary<string, Action<T>>();

    /// <summary>Whether several threads may use the library at once.</summary>
    bool IsThreadSafe => true;

    /// <summary>Lets go of the tensor, as a careful user would.</summary>
    void Drop(T tensor);

    /// <summary>A second tensor over all the same elements.</summary>
    T View(T tensor) => throw new NotSupportedException();

    /// <summary>
    /// Tells aliases from copies, and lets the values be read. Strides count elements.
    /// </summary>
    (nint Address, Type Element, long[] Shape, long[] Strides) Describe(T tensor) =>
        throw new NotSupportedException();

    /// <summary>The library's own count of live native objects.</summary>
    long Count() => throw new NotSupportedException();

    /// <summary>Waits for queued work. It is called before each collection.</summary>
    void Sync() { }
}
