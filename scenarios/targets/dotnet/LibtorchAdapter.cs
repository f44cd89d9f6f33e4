using System;
using System.Collections.Generic;
using LifetimeCheck;

namespace Libtorch;

internal sealed class LibtorchAdapter : IAdapter<Tensor>
{
    public LibtorchAdapter(string library) => Shim.Open(library);

    public string Name => "dotnet";

    public string Version
    {
        get
        {
            ulong version = Shim.AbiVersion();
            return $"{version >> 56}.{(byte)(version >> 48)}.{(byte)(version >> 40)}";
        }
    }

    public IReadOnlyDictionary<string, Func<Array, long[], Tensor>> ArrayImports =>
        new Dictionary<string, Func<Array, long[], Tensor>> { ["FromArray"] = Tensor.FromArray };

    public void Drop(Tensor tensor) => tensor.Dispose();

    public Tensor View(Tensor tensor) => tensor.View();

    public (nint Address, Type Element, long[] Shape, long[] Strides) Describe(Tensor tensor) =>
        tensor.Describe();

    public long Count() => Tensor.Alive;
}
