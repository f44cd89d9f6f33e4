using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.InteropServices;
using LifetimeCheck;
using static TorchSharp.torch;

namespace TorchSharpTarget;

/// <summary>
/// It disposes of all that it is given, and opens a dispose scope only where a lifecycle does,
/// since one would hide what TorchSharp itself leaves to the finalizer.
/// </summary>
internal sealed unsafe class TorchSharpAdapter : IAdapter<Tensor>
{
    public TorchSharpAdapter(string folder) => NativeSide.Load(folder);

    public string Name => "torchsharp";

    public string Version =>
        typeof(Tensor).Assembly.GetCustomAttribute<AssemblyInformationalVersionAttribute>()
            ?.InformationalVersion.Split('+')[0] ?? "";

    public IReadOnlyDictionary<string, Func<Array, long[], Tensor>> ArrayImports => Factories.Flat;

    public bool ChecksShapes => true;

    public IReadOnlyDictionary<string, Func<Array, Tensor>> ShapedArrayImports => Factories.Shaped;

    public IReadOnlyDictionary<string, Func<Tensor, object>> Exports =>
        new Dictionary<string, Func<Tensor, object>>
        {
            ["Tensor.bytes"] = tensor => AddressOf(tensor.bytes),
            ["Tensor.data"] = tensor => Elements.Of(tensor).Data(tensor),
            ["Tensor.storage"] = tensor => Elements.Of(tensor).Storage(tensor),
        };

    /// <summary>Its guide to memory says that Dispose and a scope's end free a tensor.</summary>
    public IReadOnlyCollection<string> ExportsThatEndWithTensor =>
        ["Tensor.bytes", "Tensor.data", "Tensor.storage"];

    public IReadOnlyDictionary<string, Action<Tensor>> Operations =>
        new Dictionary<string, Action<Tensor>>
        {
            ["tolist"] = tensor => DisposeAll(tensor.tolist()),
        };

    public void Drop(Tensor tensor) => tensor.Dispose();

    public Tensor Make(Type element, long[] shape) => ones(shape, Elements.TypeOf(element));

    public nint Locate(object exported) => Elements.Locate(exported);

    public IDisposable OpenScope() => NewDisposeScope();

    public Tensor View(Tensor tensor) => tensor.alias();

    public (nint Address, Type Element, long[] Shape, long[] Strides) Describe(Tensor tensor) =>
        (AddressOf(tensor.bytes), Elements.Of(tensor).Element, tensor.shape, tensor.stride());

    public long Count() => Tensor.TotalCount;

    private static nint AddressOf(Span<byte> bytes)
    {
        fixed (byte* start = &MemoryMarshal.GetReference(bytes)) return (nint)start;
    }

    private static void DisposeAll(object nested)
    {
        (nested as IDisposable)?.Dispose();
        foreach (object item in nested as IEnumerable ?? Array.Empty<object>()) DisposeAll(item);
    }
}
