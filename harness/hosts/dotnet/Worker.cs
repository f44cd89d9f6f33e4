using System;
using System.Runtime.InteropServices;

namespace LifetimeCheck;

/// <summary>Its arguments are the engine, the adapter's assembly, and --lib.</summary>
internal static unsafe class Worker
{
    private static string[] arguments = [];
    private static IForwarder? forwarder;
    private static GCHandle held;

    private static void Main(string[] given)
    {
        arguments = given;
        nint engine = NativeLibrary.Load(arguments[0]);
        var serve = (delegate* unmanaged<
            delegate* unmanaged<Message*, Reply>, delegate* unmanaged<int, void>, void>)
            NativeLibrary.GetExport(engine, "lifetime_check_serve_dotnet");
        serve(&Perform, &HoldHandle);
        // The target's own threads must not keep the runtime waiting.
        Environment.Exit(0);
    }

    /// <summary>Lets the engine prove that it sees handles.</summary>
    [UnmanagedCallersOnly]
    private static void HoldHandle(int holds)
    {
        if (holds != 0) held = GCHandle.Alloc(new byte[1], GCHandleType.Pinned);
        else held.Free();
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
