using System;
using System.Runtime.InteropServices;

namespace Libtorch;

/// <summary>The part of libtorch's stable C interface that the binding uses.</summary>
internal static unsafe class Shim
{
    private const string Library = "torch_cpu";
    private static nint library;

    public static void Open(string file)
    {
        library = NativeLibrary.Load(file);
        if (!NativeLibrary.TryGetExport(library, "torch_from_blob", out _))
        {
            throw new NotSupportedException(
                $"{file} has no torch_from_blob; name libtorch 2.11 or later with --lib");
        }
        NativeLibrary.SetDllImportResolver(
            typeof(Shim).Assembly, (name, _, _) => name == Library ? library : 0);
    }

    /// <summary>The codes of dtypes, devices and layouts each come from a function.</summary>
    public static int Code(string name) =>
        ((delegate* unmanaged<int>)NativeLibrary.GetExport(library, $"aoti_torch_{name}"))();

    public static void Check(int status)
    {
        if (status != 0) throw new InvalidOperationException("libtorch refused the call");
    }

    [DllImport(Library, EntryPoint = "aoti_torch_abi_version")]
    public static extern ulong AbiVersion();

    [DllImport(Library, EntryPoint = "torch_from_blob")]
    public static extern int FromBlob(
        nint data, long rank, long[] shape, long[] strides, long offset, int dtype, int deviceType,
        int deviceIndex, out Tensor made, int layout, nint metadata, long metadataSize,
        delegate* unmanaged<nint, nint, void> deleter, nint context);

    [DllImport(Library, EntryPoint = "aoti_torch__reinterpret_tensor")]
    public static extern int Reinterpret(
        Tensor tensor, long rank, long[] shape, long[] strides, long offset, out Tensor made);

    [DllImport(Library, EntryPoint = "aoti_torch_delete_tensor_object")]
    public static extern int Delete(nint tensor);

    [DllImport(Library, EntryPoint = "aoti_torch_get_data_ptr")]
    public static extern int GetData(Tensor tensor, out nint data);

    [DllImport(Library, EntryPoint = "aoti_torch_get_dtype")]
    public static extern int GetDtype(Tensor tensor, out int dtype);

    [DllImport(Library, EntryPoint = "aoti_torch_get_dim")]
    public static extern int GetRank(Tensor tensor, out long rank);

    [DllImport(Library, EntryPoint = "aoti_torch_get_size")]
    public static extern int GetSize(Tensor tensor, long axis, out long size);

    [DllImport(Library, EntryPoint = "aoti_torch_get_stride")]
    public static extern int GetStride(Tensor tensor, long axis, out long stride);
}
