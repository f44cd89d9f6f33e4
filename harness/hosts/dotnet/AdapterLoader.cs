using System;
using System.IO;
using System.Linq;
using System.Reflection;

namespace LifetimeCheck;

/// <summary>Its message is all that the user needs to read.</summary>
internal sealed class LoadException(string message) : Exception(message);

/// <summary>Finds and constructs the adapter.</summary>
internal static class AdapterLoader
{
    public static IForwarder Load(string file, string library)
    {
        new OutputFolder(Path.GetDirectoryName(file)!).Serve();
        if (Directory.Exists(library)) new OutputFolder(library).Serve();
        Type type = FindIn(file);
        Type contract = ContractOf(type)!;
        Type forwarder = typeof(Forwarder<>).MakeGenericType(contract.GenericTypeArguments);
        return (IForwarder)Activator.CreateInstance(forwarder, Construct(type, library), contract)!;
    }

    /// <summary>Some libraries follow the message with a backtrace.</summary>
    public static string InOneLine(Exception thrown)
    {
        while (thrown is TargetInvocationException or TypeInitializationException
            && thrown.InnerException is not null)
        {
            thrown = thrown.InnerException;
        }
        return $"{thrown.GetType().Name}: {thrown.Message.Split('\n')[0]}";
    }

    /// <summary>By name, since each adapter has its own copy of the interface.</summary>
    private static Type? ContractOf(Type type) => type.GetInterface(typeof(IAdapter<>).FullName!);

    private static Type FindIn(string file)
    {
        Type?[] types;
        string mend = "; add one, as docs/reference.md#java-and-c-adapters shows";
        try
        {
            types = Assembly.LoadFrom(file).GetTypes();
        }
        catch (BadImageFormatException)
        {
            throw new LoadException("it is not a .NET assembly; make it with `dotnet build`");
        }
        catch (ReflectionTypeLoadException partly)
        {
            types = partly.Types;
            mend = $", and some do not load ({InOneLine(partly.LoaderExceptions[0]!)}); put what "
                + "they need beside it, and check the version of .NET";
        }
        Type[] found = [.. types.OfType<Type>().Where(t => !t.IsAbstract && ContractOf(t) != null)];
        string names = string.Join(" and ", found.Select(type => type.FullName).Order());
        return found.Length switch
        {
            0 => throw new LoadException($"no class in it implements LifetimeCheck.IAdapter{mend}"),
            1 => found[0],
            _ => throw new LoadException($"it holds several adapters, {names}; keep one"),
        };
    }

    private static object Construct(Type type, string library)
    {
        const BindingFlags Any =
            BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
        ConstructorInfo constructor =
            type.GetConstructor(Any, [typeof(string)]) ?? type.GetConstructor(Any, [])
            ?? throw new LoadException(
                $"{type.FullName} has no constructor that takes nothing or one string; add one");
        try
        {
            return constructor.Invoke(constructor.GetParameters().Length == 0 ? [] : [library]);
        }
        catch (Exception thrown) when (thrown.GetBaseException() is not LoadException)
        {
            throw new LoadException($"constructing {type.FullName} threw {InOneLine(thrown)}");
        }
    }
}
