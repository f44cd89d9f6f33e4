using System;
using System.Runtime.InteropServices;
using System.Text;

namespace LifetimeCheck;

internal enum Request : byte
{
    Open, Declaration, ImportArray, ImportBlob, View, Operate, Drop, Describe, FindArray, Collect,
    Count, Make, Export, Release, Forget, EnterScope, LeaveScope, FollowArray,
}

internal enum Reply : byte { Done, Failed }

/// <summary>The struct in bridge.hpp, which documents it.</summary>
[StructLayout(LayoutKind.Sequential)]
internal unsafe struct Message
{
    private const int HighestRank = 80;
    private const int TextSize = 512;

    public Request Request;
    public long Tensor;
    public long Value;
    public long Key;
    public nint Address;
    private long rank;
    private fixed long shape[HighestRank];
    private fixed long strides[HighestRank];
    private fixed byte text[TextSize];

    public string Text
    {
        get
        {
            fixed (byte* start = text) return new string((sbyte*)start);
        }
        set
        {
            byte[] encoded = Encoding.UTF8.GetBytes(value);
            int size = Math.Min(encoded.Length, TextSize - 1);
            for (int i = 0; i < size; i++) text[i] = encoded[i];
            text[size] = 0;
        }
    }

    public long[] Shape()
    {
        fixed (long* start = shape) return new Span<long>(start, (int)rank).ToArray();
    }

    public void SetLayout((nint Address, Type Element, long[] Shape, long[] Strides) layout)
    {
        if (layout.Shape.Length > HighestRank) throw new NotSupportedException("too many axes");
        Address = layout.Address;
        rank = layout.Shape.Length;
        for (int axis = 0; axis < rank; axis++)
        {
            shape[axis] = layout.Shape[axis];
            strides[axis] = layout.Strides[axis];
        }
        Text = Heap.NameOf(layout.Element);
    }
}
