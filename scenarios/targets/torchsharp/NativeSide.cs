using System;
using System.Reflection;
using System.Runtime.InteropServices;
using LifetimeCheck;

namespace TorchSharpTarget;

/// <summary>
/// Loads the native libraries before TorchSharp tries. Where that finds none, it copies them from
/// the user's package cache into the user's folder, and it notices no wrong version.
/// </summary>
internal static unsafe class NativeSide
{
    public static void Load(string folder)
    {
        var output = new OutputFolder(folder);
        Version? wanted = WantedLibtorch();
        string package = $"libtorch-cpu-linux-x64{(wanted is null ? "" : $" {wanted}")}";
        nint libtorch = Open(output, folder, "torch_cpu", package);
        Version? found = VersionOf(libtorch);
        bool differs = found is null
            ? wanted >= FirstToTell
            : wanted is not null && (found.Major, found.Minor) != (wanted.Major, wanted.Minor);
        if (differs)
        {
            throw new LoadException(
                $"its libtorch is {found?.ToString() ?? $"older than {FirstToTell}"}, and this "
                + $"TorchSharp needs {wanted}; {Supplier(package)}");
        }
        Open(output, folder, "LibTorchSharp", "TorchSharp");
    }

    /// <summary>The first libtorch that tells its version.</summary>
    private static Version FirstToTell => new(2, 9);

    /// <summary>The public torch.__version__ would start TorchSharp's own loading.</summary>
    private static Version? WantedLibtorch()
    {
        FieldInfo? constant = typeof(TorchSharp.torch).GetField(
            "libtorchPackageVersion", BindingFlags.NonPublic | BindingFlags.Static);
        return constant is { IsLiteral: true }
            && Version.TryParse(constant.GetRawConstantValue() as string, out Version? version)
            ? new Version(version.Major, version.Minor, Math.Max(version.Build, 0))
            : null;
    }

    private static Version? VersionOf(nint libtorch)
    {
        if (!NativeLibrary.TryGetExport(libtorch, "aoti_torch_abi_version", out nint function))
        {
            return null;
        }
        ulong version = ((delegate* unmanaged<ulong>)function)();
        return new Version((int)(version >> 56), (byte)(version >> 48), (byte)(version >> 40));
    }

    private static nint Open(OutputFolder output, string folder, string name, string package)
    {
        string file = output.FindNative(name) ?? throw new LoadException(
            $"there is no lib{name}.so in {folder} or its runtimes/linux-x64/native; "
            + Supplier(package));
        try
        {
            return NativeLibrary.Load(file);
        }
        catch (DllNotFoundException failure)
        {
            // The loader's own words come last.
            string why = failure.Message.TrimEnd().Split('\n')[^1];
            throw new LoadException($"lib{name}.so does not load ({why}); {Supplier(package)}");
        }
    }

    private static string Supplier(string package) =>
        $"the package {package} supplies it, and TorchSharp-cpu references that";
}
