using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;

namespace Libtorch;

/// <summary>A small binding, whose tensors share managed arrays.</summary>
internal sealed unsafe class Tensor : SafeHandle
{
    private static readonly int Cpu = Shim.Code("device_type_cpu");
    private static readonly int Strided = Shim.Code("layout_strided");
    private static readonly Dictionary<Type, int> Dtypes = new()
    {
        [typeof(bool)] = Shim.Code("dtype_bool"),
        [typeof(sbyte)] = Shim.Code("dtype_int8"),
        [typeof(byte)] = Shim.Code("dtype_uint8"),
        [typeof(short)] = Shim.Code("dtype_int16"),
        [typeof(int)] = Shim.Code("dtype_int32"),
        [typeof(long)] = Shim.Code("dtype_int64"),
        [typeof(float)] = Shim.Code("dtype_float32"),
        [typeof(double)] = Shim.Code("dtype_float64"),
    };

    private static long alive;

    public Tensor() : base(0, ownsHandle: true) { }

    public static long Alive => Interlocked.Read(ref alive);

    public override bool IsInvalid => handle == 0;

    /// <summary>The array stays pinned until libtorch calls the deleter.</summary>
    public static Tensor FromArray(Array array, long[] shape)
    {
        var pin = new Pin(array);
        try
        {
            return FromBlob(pin.Address, array.GetType().GetElementType()!, shape, pin);
        }
        catch
        {
            pin.Release();
            throw;
        }
    }

    /// <summary>The deleter releases the pin; without one, the memory is only borrowed.</summary>
    public static Tensor FromBlob(nint data, Type element, long[] shape, Pin? pin)
    {
        long[] strides = new long[shape.Length];
        long stride = 1;
        for (int axis = shape.Length - 1; axis >= 0; axis--)
        {
            strides[axis] = stride;
            stride *= Math.Max(shape[axis], 1);
        }
        Shim.Check(Shim.FromBlob(
            data, shape.Length, shape, strides, 0, Dtypes[element], Cpu, -1, out Tensor made,
            Strided, 0, 0, pin is null ? null : &Pin.Deleter, pin?.Context ?? 0));
        Interlocked.Increment(ref alive);
        return made;
    }

    public Tensor View()
    {
        (_, _, long[] shape, long[] strides) = Describe();
        Shim.Check(Shim.Reinterpret(this, shape.Length, shape, strides, 0, out Tensor made));
        Interlocked.Increment(ref alive);
        return made;
    }

    public (nint Address, Type Element, long[] Shape, long[] Strides) Describe()
    {
        Shim.Check(Shim.GetData(this, out nint data));
        Shim.Check(Shim.GetDtype(this, out int dtype));
        Shim.Check(Shim.GetRank(this, out long rank));
        long[] shape = new long[rank];
        long[] strides = new long[rank];
        for (int axis = 0; axis < rank; axis++)
        {
            Shim.Check(Shim.GetSize(this, axis, out shape[axis]));
            Shim.Check(Shim.GetStride(this, axis, out strides[axis]));
        }
        return (data, Dtypes.First(entry => entry.Value == dtype).Key, shape, strides);
    }

    protected override bool ReleaseHandle()
    {
        Interlocked.Decrement(ref alive);
        return Shim.Delete(handle) == 0;
    }
}
