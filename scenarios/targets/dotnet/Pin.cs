using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Libtorch;

/// <summary>Keeps an array alive and in its place.</summary>
internal sealed class Pin
{
    private GCHandle array;
    private GCHandle self;
    private int releases;

    public Pin(Array pinned)
    {
        array = GCHandle.Alloc(pinned, GCHandleType.Pinned);
        self = GCHandle.Alloc(this);
    }

    public nint Address => array.AddrOfPinnedObject();

    /// <summary>What the deleter has to be given.</summary>
    public nint Context => GCHandle.ToIntPtr(self);

    [UnmanagedCallersOnly]
    public static void Deleter(nint data, nint context) =>
        ((Pin)GCHandle.FromIntPtr(context).Target!).Release();

    /// <summary>Safe to repeat: a call that fails may have run the deleter, or not.</summary>
    public void Release()
    {
        if (Interlocked.Increment(ref releases) > 1) return;
        array.Free();
        self.Free();
    }
}
