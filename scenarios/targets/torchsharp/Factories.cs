using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using TorchSharp;
using static TorchSharp.torch;

namespace TorchSharpTarget;

/// <summary>Each factory that takes a managed array, alone and with each of its options.</summary>
internal static class Factories
{
    private static readonly ConcurrentDictionary<Type, MethodInfo?> Overloads = new();

    public static Dictionary<string, Func<Array, Tensor>> Shaped => new()
    {
        ["torch.from_array"] = array => from_array(array),
        ["torch.from_array(dtype)"] = array => from_array(array, OtherType(array)),
        ["torch.from_array(requires_grad)"] = array => from_array(array, null, requires_grad: true),
        ["torch.from_array(names)"] = array => from_array(array, null, names: Names(array.Rank)),
        ["torch.as_tensor"] = array => as_tensor(array),
        ["torch.as_tensor(dtype)"] = array => as_tensor(array, OtherType(array)),
        ["torch.tensor(rectangular)"] = Rectangular,
    };

    public static Dictionary<string, Func<Array, long[], Tensor>> Flat => new()
    {
        ["torch.tensor"] = (array, shape) => Sized(array, shape),
        ["torch.tensor(dtype)"] = (array, shape) => Sized(array, shape, OtherType(array)),
        ["torch.tensor(requires_grad)"] = (array, shape) => Sized(array, shape, grad: true),
        ["torch.tensor(names)"] = (array, shape) => Sized(array, shape, names: Names(shape.Length)),
        ["torch.frombuffer"] = (array, _) => frombuffer(array, TypeOf(array)),
        ["torch.frombuffer(dtype)"] = (array, _) => frombuffer(array, OtherType(array)),
        ["torch.frombuffer(requires_grad)"] =
            (array, _) => frombuffer(array, TypeOf(array), requires_grad: true),
        ["ToTensor"] = (array, shape) => Extended(array, shape, grad: false),
        ["ToTensor(requires_grad)"] = (array, shape) => Extended(array, shape, grad: true),
    };

    private static ScalarType TypeOf(Array array) =>
        Elements.TypeOf(array.GetType().GetElementType()!);

    private static ScalarType OtherType(Array array) =>
        TypeOf(array) == ScalarType.Float64 ? ScalarType.Float32 : ScalarType.Float64;

    private static string[] Names(int rank) =>
        [.. Enumerable.Range(0, rank).Select(i => $"axis{i}")];

    /// <summary>There is an overload for each type of array, of up to four dimensions.</summary>
    private static Tensor Rectangular(Array array)
    {
        MethodInfo overload = Overloads.GetOrAdd(
            array.GetType(),
            type => typeof(torch).GetMethod(
                nameof(tensor),
                BindingFlags.Public | BindingFlags.Static | BindingFlags.ExactBinding,
                [type, typeof(ScalarType?), typeof(Device), typeof(bool), typeof(string[])]))
            ?? throw new NotSupportedException($"torch.tensor takes no {array.GetType().Name}");
        return (Tensor)overload.Invoke(null, [array, null, null, false, null])!;
    }

    // These go by the element type, since .NET takes an sbyte[] for a byte[] too.

    private static Tensor Sized(
        Array array, long[] shape, ScalarType? dtype = null, bool grad = false,
        string[]? names = null) =>
        TypeOf(array) switch
        {
            ScalarType.Bool => tensor((bool[])array, shape, dtype, null, grad, names),
            ScalarType.Int8 => tensor((sbyte[])array, shape, dtype, null, grad, names),
            ScalarType.Byte => tensor((byte[])array, shape, dtype, null, grad, names),
            ScalarType.Int16 => tensor((short[])array, shape, dtype, null, grad, names),
            ScalarType.Int32 => tensor((int[])array, shape, dtype, null, grad, names),
            ScalarType.Int64 => tensor((long[])array, shape, dtype, null, grad, names),
            ScalarType.Float32 => tensor((float[])array, shape, dtype, null, grad, names),
            _ => tensor((double[])array, shape, dtype, null, grad, names),
        };

    private static Tensor Extended(Array array, long[] shape, bool grad) => TypeOf(array) switch
    {
        ScalarType.Bool => ((bool[])array).ToTensor(shape, requires_grad: grad),
        ScalarType.Int8 => ((sbyte[])array).ToTensor(shape, requires_grad: grad),
        ScalarType.Byte => ((byte[])array).ToTensor(shape, requires_grad: grad),
        ScalarType.Int16 => ((short[])array).ToTensor(shape, requires_grad: grad),
        ScalarType.Int32 => ((int[])array).ToTensor(shape, requires_grad: grad),
        ScalarType.Int64 => ((long[])array).ToTensor(shape, requires_grad: grad),
        ScalarType.Float32 => ((float[])array).ToTensor(shape, requires_grad: grad),
        _ => ((double[])array).ToTensor(shape, requires_grad: grad),
    };
}
