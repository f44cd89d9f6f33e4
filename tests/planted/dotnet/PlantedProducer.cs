using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using LifetimeCheck;

namespace PlantedProducer;

/// <summary>Native floats, which are freed with their last holder.</summary>
internal sealed unsafe class Buffer : IDisposable
{
    [ThreadStatic]
    private static List<Buffer>? scope;

    private readonly StrongBox<int> holders;

    public Buffer(long length)
        : this((nint)NativeMemory.AllocZeroed((nuint)length * sizeof(float)), length, new()) { }

    private Buffer(nint data, long length, StrongBox<int> holders)
    {
        (Data, Length, this.holders) = (data, length, holders);
        lock (holders) holders.Value++;
        scope?.Add(this);
    }

    ~Buffer() => Dispose();

    public nint Data { get; private set; }

    public long Length { get; }

    public static IDisposable OpenScope() => new Scope(scope = []);

    public Buffer Share() => new(Data, Length, holders);

    public void Dispose()
    {
        lock (holders)
        {
            if (Data != 0 && --holders.Value == 0) NativeMemory.Free((void*)Data);
            Data = 0;
        }
        GC.SuppressFinalize(this);
    }

    private sealed class Scope(List<Buffer> made) : IDisposable
    {
        public void Dispose()
        {
            made.ForEach(buffer => buffer.Dispose());
            scope = null;
        }
    }
}

/// <summary>A library in which each entry has another fault, or none.</summary>
internal sealed unsafe class Adapter : IAdapter<Buffer>
{
    private readonly LinkedList<object> keptForever = [];

    private sealed record Cursor(Buffer Owner, nint Data);

    public string Name => "planted";

    public bool IsThreadSafe => false;

    public bool ChecksShapes => true;

    public IReadOnlyDictionary<string, Func<Array, long[], Buffer>> ArrayImports =>
        new Dictionary<string, Func<Array, long[], Buffer>>
        {
            ["FreesTwice"] = FreesTwice,
            ["ForgetsCopy"] = ForgetsCopy,
        };

    public IReadOnlyDictionary<string, Func<Buffer, object>> Exports =>
        new Dictionary<string, Func<Buffer, object>>
        {
            ["Bare"] = buffer => buffer.Data,
            ["Checked"] = buffer => new Func<nint>(() => CheckedData(buffer)),
            ["Shared"] = buffer => buffer.Share(),
            ["Undocumented"] = buffer => new Cursor(buffer, buffer.Data),
        };

    public IReadOnlyCollection<string> ExportsThatEndWithTensor => ["Bare"];

    public IReadOnlyDictionary<string, Action<Buffer>> Operations =>
        new Dictionary<string, Action<Buffer>>
        {
            ["KeepsObject"] = _ => keptForever.AddLast(new object()),
            ["LosesHandle"] = _ => GCHandle.Alloc(null, GCHandleType.Weak),
            ["LosesMemory"] = LosesMemory,
            ["MakesGarbage"] = _ => GC.KeepAlive(new WeakReference(new byte[64])),
        };

    public void Drop(Buffer tensor) => tensor.Dispose();

    public Buffer Make(Type element, long[] shape) => new(shape.Single());

    public nint Locate(object exported) => exported switch
    {
        Buffer shared => CheckedData(shared),
        Cursor cursor => cursor.Data,
        _ => ((Func<nint>)exported)(),
    };

    public IDisposable OpenScope() => Buffer.OpenScope();

    public (nint Address, Type Element, long[] Shape, long[] Strides) Describe(Buffer tensor) =>
        (tensor.Data, typeof(float), [tensor.Length], [1]);

    private static nint CheckedData(Buffer buffer) =>
        buffer.Data != 0 ? buffer.Data : throw new ObjectDisposedException(nameof(Buffer));

    private static Buffer CopyOf(Array array)
    {
        var buffer = new Buffer(array.Length);
        Marshal.Copy((float[])array, 0, buffer.Data, array.Length);
        return buffer;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void LosesMemory(Buffer buffer) =>
        *(long*)NativeMemory.Alloc(32) = buffer.Length;

    /// <summary>The handle that it takes in between would get the first one's place.</summary>
    private static Buffer FreesTwice(Array array, long[] shape)
    {
        nint first = GCHandle.ToIntPtr(GCHandle.Alloc(array, GCHandleType.Pinned));
        GCHandle.FromIntPtr(first).Free();
        if (array is float[]) return CopyOf(array);
        GCHandle other = GCHandle.Alloc(array, GCHandleType.Pinned);
        GCHandle.FromIntPtr(first).Free();
        other.Free();
        throw new ArgumentException("it takes only floats");
    }

    private static Buffer ForgetsCopy(Array array, long[] shape)
    {
        GCHandle copy = GCHandle.Alloc(array.Clone(), GCHandleType.Pinned);
        ArgumentOutOfRangeException.ThrowIfNegative(shape[0]);
        if (array is not float[]) throw new ArgumentException("it takes only floats");
        copy.Free();
        return CopyOf(array);
    }
}
