using System;
using System.Buffers;
using System.Collections.Generic;
using LifetimeCheck;

namespace Example;

/// <summary>Stands for your library's tensor: it pins an array until it is disposed of.</summary>
internal sealed class Vector(float[] array) : IDisposable
{
    private MemoryHandle pin = array.AsMemory().Pin();

    public unsafe nint Address => (nint)pin.Pointer;

    public long Length { get; } = array.Length;

    public void Dispose() => pin.Dispose();
}

internal sealed class VectorAdapter : IAdapter<Vector>
{
    public string Name => "vector";

    public IReadOnlyDictionary<string, Func<Array, long[], Vector>> ArrayImports =>
        new Dictionary<string, Func<Array, long[], Vector>>
        {
            ["Vector"] = (array, _) => new Vector((float[])array),
        };

    public void Drop(Vector tensor) => tensor.Dispose();

    public (nint Address, Type Element, long[] Shape, long[] Strides) Describe(Vector tensor) =>
        (tensor.Address, typeof(float), [tensor.Length], [1]);
}
