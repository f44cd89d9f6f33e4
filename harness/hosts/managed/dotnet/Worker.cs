using System;
using System.Runtime.InteropServices;

namespace LifetimeCheck;

/// <summary>Its arguments are the engine, the adapter's assembly, and --lib.</summary>
internal static unsafe class Worker
{
    private static string[] arguments = [];
    private static IForwarder? forwarder;

    private static void Main(string[] given)
    {
        arguments = given;
        nint engine = NativeLibrary.Load(arguments[0]);
        var serve = (delegate* unmanaged<delegate* unmanaged<Message*, Reply>, void>)
            NativeLibrary.GetExport(engine, "lifetime_check_serve_dotnet");
        serve(&Perform);
        // The target's own threads must not keep the runtime waiting.
        Environment.Exit(0);
    }

    /// <summary>Called by the engine, which no exception may reach.</summary>
    [UnmanagedCallersOnly]
    private static Reply Perform(Message* message)
    {
        try
        {
            forwarder ??= AdapterLoader.Load(arguments[1], arguments[2]);
            forwarder.Perform(ref *message);
            return Reply.Done;
        }
        catch (Exception thrown)
        {
            message->Text = thrown.GetBaseException() is LoadException failure
                ? failure.Message
                : AdapterLoader.InOneLine(thrown);
            return Reply.Failed;
        }
    }
}
