using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using Libtorch;
using LifetimeCheck;

namespace Planted;

/// <summary>The built-in binding, with the one fault or quirk that $PLANTED names.</summary>
internal sealed unsafe class PlantedAdapter : IAdapter<Tensor>
{
    private readonly string? planted = Environment.GetEnvironmentVariable("PLANTED");
    private readonly ConditionalWeakTable<Tensor, Array> arrays = [];

    public PlantedAdapter(string library)
    {
        if (planted == "constructor-throws") throw new InvalidOperationException("no licence");
        Shim.Open(library);
    }

    public string Name => "planted";

    public IReadOnlyDictionary<string, Func<Array, long[], Tensor>> ArrayImports =>
        new Dictionary<string, Func<Array, long[], Tensor>> { ["FromArray"] = Import };

    public void Drop(Tensor tensor)
    {
        if (planted != "left-to-finalizer") tensor.Dispose();
    }

    public Tensor View(Tensor tensor) => tensor.View();

    public (nint Address, Type Element, long[] Shape, long[] Strides) Describe(Tensor tensor) =>
        tensor.Describe();

    public long Count() => Tensor.Alive;

    private Tensor Import(Array array, long[] shape)
    {
        Type element = array.GetType().GetElementType()!;
        switch (planted)
        {
            case "pinned-during-call":
                return Borrow(array, element, shape);
            case "kept-but-unpinned":
                Tensor tensor = Borrow(array, element, shape);
                arrays.Add(tensor, array);
                return tensor;
            case "never-unpinned":
                return Tensor.FromBlob(new Pin(array).Address, element, shape, null);
            case "clones":
                return Tensor.FromArray((Array)array.Clone(), shape);
            case "native-leak":
                NativeMemory.Alloc(32);
                break;
            case "unruly":
                Misbehave(array);
                break;
        }
        return Tensor.FromArray(array, shape);
    }

    private static Tensor Borrow(Array array, Type element, long[] shape)
    {
        fixed (byte* data = &MemoryMarshal.GetArrayDataReference(array))
        {
            return Tensor.FromBlob((nint)data, element, shape, null);
        }
    }

    /// <summary>The runtime makes exceptions, and so refusals, of the last two.</summary>
    private static void Misbehave(Array array)
    {
        if (array is double[]) Shim.Check(Shim.Delete(16));
        if (array is long[]) Thread.Sleep(Timeout.Infinite);
        if (array is int[]) GC.KeepAlive((array as float[])!.Length);
        if (array is short[]) GC.KeepAlive(1 / (array.Rank - 1));
    }
}
