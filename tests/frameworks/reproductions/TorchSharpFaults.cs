using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using TorchSharp;

/// <summary>
/// Shows the findings on TorchSharp without the harness, as lines of NAME VALUE. Its arguments are
/// TorchSharp.dll, libtorch_cpu.so and libLibTorchSharp.so.
/// </summary>
internal static unsafe class TorchSharpFaults
{
    private const int Calls = 200;

    private static void Main(string[] files)
    {
        nint[] native = [NativeLibrary.Load(files[1]), NativeLibrary.Load(files[2])];
        AssemblyLoadContext.Default.Resolving += (context, name) => context.LoadFromAssemblyPath(
            Path.Join(Path.GetDirectoryName(files[0]), $"{name.Name}.dll"));
        AssemblyLoadContext.Default.ResolvingUnmanagedDll += (_, name) =>
            name switch { "torch_cpu" => native[0], "LibTorchSharp" => native[1], _ => 0 };
        ShowAll();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void ShowAll()
    {
        using torch.Tensor tensor = torch.ones(4);
        Print("storage", () => torch.Tensor.TotalCount, () => tensor.storage<float>().Dispose());
        Print("tolist", () => torch.Tensor.TotalCount, () => tensor.tolist());
        Print("frombuffer", () => torch.Tensor.TotalCount,
            () => torch.frombuffer(new float[4], torch.float64).Dispose());
        Print("no-names", HeapBytes, () => torch.from_array(new float[4]).Dispose());
        Print("names", HeapBytes,
            () => torch.from_array(new float[4], null, names: ["a"]).Dispose());
        Print("error-message", HeapBytes, () => Fail(() => tensor.reshape(5)));
        Print("negative-size", Pins,
            () => Fail(() => torch.tensor(new float[4], new long[] { -1 })));
        Console.WriteLine($"bytes-collected {(ReadsOtherValues(dispose: false) ? 1 : 0)}");
        Console.WriteLine($"bytes-disposed {(ReadsOtherValues(dispose: true) ? 1 : 0)}");
        Console.WriteLine($"storage-scope {(StorageReadsOtherValues() ? 1 : 0)}");
        Console.WriteLine($"shared-handles-before {SharedHandles()}");
        // Last, since it corrupts the runtime's table of handles.
        Fail(() => torch.from_array(new int[4], null, requires_grad: true));
        Console.WriteLine($"shared-handles {SharedHandles()}");
    }

    /// <summary>How far the gauge rises with each call.</summary>
    private static void Print(string name, Func<long> gauge, Action call)
    {
        for (int i = 0; i < Calls; i++) call();
        Collect();
        gauge();
        long before = gauge();
        for (int i = 0; i < Calls; i++) call();
        Console.WriteLine($"{name} {(gauge() - before + (Calls / 2)) / Calls}");
    }

    private static void Fail(Action call)
    {
        try
        {
            call();
        }
        catch (ExternalException)
        {
            return;
        }
        throw new InvalidOperationException("the call did not fail");
    }

    private static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
    }

    private static long Pins()
    {
        Collect();
        return GC.GetGCMemoryInfo().PinnedObjectsCount;
    }

    private static long HeapBytes()
    {
        Collect();
        MallocInfo info = ReadMalloc();
        const int InUse = 7;
        return info.Fields[InUse];
    }

    private static bool ReadsOtherValues(bool dispose)
    {
        Span<byte> bytes = BytesOfOnes(dispose);
        Collect();
        Reuse();
        return MemoryMarshal.Cast<byte, float>(bytes).ContainsAnyExcept(1f);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Span<byte> BytesOfOnes(bool dispose)
    {
        torch.Tensor ones = torch.ones(1024);
        Span<byte> bytes = ones.bytes;
        if (dispose) ones.Dispose();
        return bytes;
    }

    private static bool StorageReadsOtherValues()
    {
        torch.Storage<float> storage;
        using (torch.NewDisposeScope())
        {
            storage = torch.ones(1024).storage<float>();
            _ = storage[0];
        }
        Reuse();
        return storage.Any(value => value != 1f);
    }

    private static void Reuse()
    {
        using DisposeScope scope = torch.NewDisposeScope();
        for (int i = 0; i < Calls; i++) torch.zeros(1024);
    }

    /// <summary>A handle that was freed twice is given out twice.</summary>
    private static int SharedHandles()
    {
        const int Many = 10_000;
        return Many - Enumerable.Range(0, Many)
            .Select(_ => GCHandle.ToIntPtr(GCHandle.Alloc(new byte[1], GCHandleType.Pinned)))
            .Distinct().Count();
    }

    [DllImport("libc", EntryPoint = "mallinfo2")]
    private static extern MallocInfo ReadMalloc();

    [StructLayout(LayoutKind.Sequential)]
    private struct MallocInfo
    {
        public fixed long Fields[10];
    }
}
