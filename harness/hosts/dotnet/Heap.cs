using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Runtime;
using System.Runtime.InteropServices;

namespace LifetimeCheck;

/// <summary>
/// Makes the arrays that are lent, follows them without keeping them alive, and collects.
/// </summary>
internal sealed unsafe class Heap
{
    private static readonly (string Name, Type Type)[] Elements =
    [
        ("float32", typeof(float)), ("float64", typeof(double)), ("bool", typeof(bool)),
        ("int8", typeof(sbyte)), ("uint8", typeof(byte)), ("int16", typeof(short)),
        ("int32", typeof(int)), ("int64", typeof(long)),
    ];

    private readonly ConcurrentDictionary<long, GCHandle> lent = new();
    private int collections = GC.CollectionCount(0);

    /// <summary>A field, so that the compiler cannot leave an allocation out.</summary>
    private volatile Array? garbage;

    public static string NameOf(Type element) => Elements.First(each => each.Type == element).Name;

    public static Type ElementOf(string dtype) =>
        Array.Find(Elements, each => each.Name == dtype).Type
        ?? throw new NotSupportedException($"no array holds {dtype}");

    /// <summary>What the last collection left alive.</summary>
    public long LiveBytes { get; private set; }

    /// <summary>Where its elements lie at this moment.</summary>
    public static nint AddressOf(Array array)
    {
        fixed (byte* start = &MemoryMarshal.GetArrayDataReference(array)) return (nint)start;
    }

    /// <summary>The length of a flat array, as array_length in bridge.hpp has it.</summary>
    public static long LengthFor(long[] shape) =>
        shape.Any(extent => extent < 0) ? 1 : shape.Aggregate(1L, (all, extent) => all * extent);

    public Array Lend(long key, Type element, long[] lengths, nint values)
    {
        // A dead twin lies in the same heap, and gives a compaction a reason to move the array. A
        // loop, whose arrays have no values, does without.
        if (values != 0) garbage = Array.CreateInstance(element, lengths);
        garbage = null;
        var array = Array.CreateInstance(element, lengths);
        int size = values == 0 ? 0 : Buffer.ByteLength(array);
        fixed (byte* start = &MemoryMarshal.GetArrayDataReference(array))
        {
            NativeMemory.Copy((void*)values, start, (nuint)size);
        }
        Follow(key, array);
        return array;
    }

    /// <summary>An array that only a finalizer can reach is still alive.</summary>
    public void Follow(long key, object? array) =>
        lent[key] = GCHandle.Alloc(array, GCHandleType.WeakTrackResurrection);

    /// <summary>Its address, or 0 once it is dead.</summary>
    public nint Find(long key)
    {
        if (!lent.TryGetValue(key, out GCHandle handle)) return 0;
        if (handle.Target is Array array) return AddressOf(array);
        lent.TryRemove(key, out _);
        handle.Free();
        return 0;
    }

    /// <summary>Returns whether the runtime has collected by itself since the last call.</summary>
    public bool Collect(bool overwrite)
    {
        bool collectedByItself = GC.CollectionCount(0) != collections;
        Compact();
        GC.WaitForPendingFinalizers();
        // What a finalizer has unpinned dies only now.
        Compact();
        LiveBytes = GC.GetGCMemoryInfo().PromotedBytes;
        for (int i = 0; overwrite && i < 1024; i++)
        {
            byte[] filler = new byte[2048];
            Array.Fill(filler, (byte)7);
            garbage = filler;
        }
        collections = GC.CollectionCount(0);
        return collectedByItself;
    }

    private static void Compact()
    {
        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: true);
    }
}
