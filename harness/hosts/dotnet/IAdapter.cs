#nullable enable

using System;
using System.Collections.Generic;

namespace LifetimeCheck;

/// <summary>
/// Forwards verbs to a library whose tensors have the type T, and judges nothing.
/// Compile this file into an assembly with one class that implements it, and has a constructor
/// that takes nothing or the string given as --lib. An exception from an import, an export, Make,
/// View or an operation is a refusal. Members are bound by name, so an older copy of this file
/// keeps working.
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

    /// <summary>Whether the library checks shapes, so that negative extents may be tried.</summary>
    bool ChecksShapes => false;

    /// <summary>Likewise, for functions that take an array of one or more dimensions.</summary>
    IReadOnlyDictionary<string, Func<Array, T>> ShapedArrayImports =>
        new Dictionary<string, Func<Array, T>>();

    /// <summary>
    /// By name. Each gives a view of all the tensor's elements, and returns just what its caller
    /// would hold: for a span or a pointer, that is the address as an nint. They need Describe.
    /// </summary>
    IReadOnlyDictionary<string, Func<T, object>> Exports =>
        new Dictionary<string, Func<T, object>>();

    /// <summary>The exports that are documented to end when their tensor is disposed.</summary>
    IReadOnlyCollection<string> ExportsThatEndWithTensor => [];

    /// <summary>By name. Each is looped on a live tensor, and disposes of its results.</summary>
    IReadOnlyDictionary<string, Action<T>> Operations => new Dictionary<string, Action<T>>();

    /// <summary>Whether several threads may use the library at once.</summary>
    bool IsThreadSafe => true;

    /// <summary>Lets go of the tensor, as a careful user would.</summary>
    void Drop(T tensor);

    /// <summary>A contiguous tensor in the library's own memory.</summary>
    T Make(Type element, long[] shape) => throw new NotSupportedException();

    /// <summary>
    /// Where an export that is no nint reads its first element. Throw if it refuses to be read.
    /// </summary>
    nint Locate(object exported) => throw new NotSupportedException();

    /// <summary>Begins a scope that disposes of the tensors that are made in it.</summary>
    IDisposable OpenScope() => throw new NotSupportedException();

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
