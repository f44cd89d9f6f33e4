using System;
using System.Linq;
using System.Reflection;
using TorchSharp.Utils;
using static TorchSharp.torch;

namespace TorchSharpTarget;

/// <summary>The calls that are generic in the type of the elements.</summary>
internal abstract class Elements(Type element, ScalarType type)
{
    private static readonly Elements[] All =
    [
        new Typed<float>(ScalarType.Float32), new Typed<double>(ScalarType.Float64),
        new Typed<bool>(ScalarType.Bool), new Typed<sbyte>(ScalarType.Int8),
        new Typed<byte>(ScalarType.Byte), new Typed<short>(ScalarType.Int16),
        new Typed<int>(ScalarType.Int32), new Typed<long>(ScalarType.Int64),
    ];

    public Type Element => element;

    private ScalarType Type => type;

    public static ScalarType TypeOf(Type element) =>
        All.First(each => each.Element == element).Type;

    public static Elements Of(Tensor tensor)
    {
        ScalarType type = tensor.dtype;
        return All.First(each => each.Type == type);
    }

    /// <summary>For what Data or Storage gave.</summary>
    public static nint Locate(object export) =>
        All.First(each => each.Element == export.GetType().GenericTypeArguments[0])
            .AddressIn(export);

    public abstract object Data(Tensor tensor);

    public abstract object Storage(Tensor tensor);

    protected abstract nint AddressIn(object export);

    private sealed class Typed<T>(ScalarType type) : Elements(typeof(T), type) where T : unmanaged
    {
        /// <summary>An accessor does not tell its address.</summary>
        private static readonly FieldInfo Address = typeof(TensorAccessor<T>).GetField(
            "_tensor_data_ptr", BindingFlags.Instance | BindingFlags.NonPublic)!;

        public override object Data(Tensor tensor) => tensor.data<T>();

        public override object Storage(Tensor tensor) => tensor.storage<T>();

        protected override nint AddressIn(object export)
        {
            if (export is Storage<T> storage) return storage.data_ptr();
            // Each read begins with this, which throws once the tensor is disposed.
            _ = ((TensorAccessor<T>)export).Count;
            return (nint)Address.GetValue(export)!;
        }
    }
}
