using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

namespace LifetimeCheck;

/// <summary>Finds libraries in a project's output, as .NET would if it ran that project.</summary>
internal sealed class OutputFolder(string folder)
{
    private const string Suffix = ".deps.json";

    private readonly AssemblyDependencyResolver[] manifests =
    [
        .. Directory.GetFiles(folder, $"*{Suffix}").Order(StringComparer.Ordinal)
            .Select(manifest => $"{manifest[..^Suffix.Length]}.dll")
            .Where(File.Exists).Select(Read),
    ];

    /// <summary>From now on, what the runtime does not find by itself is looked for here.</summary>
    public void Serve()
    {
        AssemblyLoadContext.Default.Resolving += (context, name) =>
            FindAssembly(name) is string file ? context.LoadFromAssemblyPath(file) : null;
        AssemblyLoadContext.Default.ResolvingUnmanagedDll += (_, name) =>
            FindNative(name) is string file ? NativeLibrary.Load(file) : 0;
    }

    /// <summary>Past any link: a library finds its needs from where it was opened.</summary>
    public string? FindNative(string name)
    {
        string architecture = RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant();
        string[] places = [folder, Path.Join(folder, $"runtimes/linux-{architecture}/native")];
        string[] files = [$"{name}.so", $"lib{name}.so", name, $"lib{name}"];
        return manifests.Select(manifest => manifest.ResolveUnmanagedDllToPath(name))
            .Concat(places.SelectMany(_ => files, Path.Join))
            .Where(File.Exists)
            .Select(file => File.ResolveLinkTarget(file!, true)?.FullName ?? file)
            .FirstOrDefault(File.Exists);
    }

    private string? FindAssembly(AssemblyName name) =>
        manifests.Select(manifest => manifest.ResolveAssemblyToPath(name))
            .Append(Path.Join(folder, $"{name.Name}.dll"))
            .FirstOrDefault(File.Exists);

    private static AssemblyDependencyResolver Read(string assembly)
    {
        try
        {
            return new AssemblyDependencyResolver(assembly);
        }
        catch (InvalidOperationException)
        {
            string manifest = Path.ChangeExtension(assembly, Suffix);
            throw new LoadException($".NET cannot read {manifest}; build its project again");
        }
    }
}
