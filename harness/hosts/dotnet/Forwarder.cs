using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace LifetimeCheck;

internal interface IForwarder
{
    void Perform(ref Message message);
}

/// <summary>Turns requests into calls of one adapter, and numbers tensors and exports.</summary>
internal sealed class Forwarder<T> : IForwarder where T : class
{
    private readonly object adapter;
    private readonly InterfaceMapping members;
    private readonly List<string> declarations = ["host dotnet"];
    private readonly Func<Array, long[], T>[] arrayImports;
    private readonly Func<Array, T>[] shapedImports;
    private readonly Func<T, object>[] exporters;
    private readonly Action<T>[] operations;
    private readonly Action<T> drop;
    private readonly Func<Type, long[], T>? make;
    private readonly Func<T, T>? view;
    private readonly Func<object, nint>? locate;
    private readonly Func<IDisposable>? openScope;
    private readonly Func<T, (nint, Type, long[], long[])>? describe;
    private readonly Func<long>? count;
    private readonly Action? sync;
    private readonly ConcurrentDictionary<long, T> tensors = new();
    private readonly ConcurrentDictionary<long, object> exports = new();
    private readonly Stack<IDisposable> scopes = new();
    private readonly Heap heap = new();
    private long lastNumber;

    /// <summary>The contract is the adapter's own copy of the interface.</summary>
    public Forwarder(object adapter, Type contract)
    {
        this.adapter = adapter;
        members = adapter.GetType().GetInterfaceMap(contract);
        declarations.Add($"host-version .NET {Environment.Version}");
        declarations.Add($"name {Bind<Func<string>>("get_Name")?.Invoke()}");
        declarations.Add($"version {Bind<Func<string>>("get_Version")?.Invoke()}");
        bool checksShapes = Bind<Func<bool>>("get_ChecksShapes")?.Invoke() ?? false;
        var bound =
            Bind<Func<IReadOnlyCollection<string>>>("get_ExportsThatEndWithTensor")?.Invoke();
        arrayImports = Declare<Func<Array, long[], T>>(
            "get_ArrayImports", _ => checksShapes ? "checked-array" : "array");
        shapedImports = Declare<Func<Array, T>>("get_ShapedArrayImports", _ => "shaped-array");
        exporters = Declare<Func<T, object>>(
            "get_Exports", name => bound?.Contains(name) == true ? "bound-export" : "export");
        operations = Declare<Action<T>>("get_Operations", _ => "operation");
        drop = Bind<Action<T>>("Drop")
            ?? throw new LoadException("its IAdapter has no Drop; compile the shipped IAdapter.cs");
        make = Bind<Func<Type, long[], T>>("Make");
        locate = Bind<Func<object, nint>>("Locate");
        openScope = Bind<Func<IDisposable>>("OpenScope");
        view = Bind<Func<T, T>>("View");
        describe = Bind<Func<T, (nint, Type, long[], long[])>>("Describe");
        count = Bind<Func<long>>("Count");
        sync = Bind<Action>("Sync");
        if (exporters.Length > 0 && describe is null)
        {
            throw new LoadException("its adapter has Exports, which need Describe; add that");
        }
        if (make is not null) declarations.Add("can make");
        if (openScope is not null) declarations.Add("can openScope");
        if (view is not null) declarations.Add("can view");
        if (describe is not null) declarations.Add("can describe");
        if (count is not null) declarations.Add("can count");
        if (Bind<Func<bool>>("get_IsThreadSafe")?.Invoke() ?? true) declarations.Add("can share");
    }

    public void Perform(ref Message message)
    {
        switch (message.Request)
        {
            case Request.Open:
                message.Value = declarations.Count;
                break;
            case Request.Declaration:
                message.Text = declarations[(int)message.Value];
                break;
            case Request.ImportArray:
                ImportArray(ref message);
                break;
            case Request.View when view is not null:
                message.Tensor = Keep(tensors, view(tensors[message.Tensor]));
                break;
            case Request.Operate:
                operations[message.Value](tensors[message.Tensor]);
                break;
            case Request.Drop:
                if (tensors.TryRemove(message.Tensor, out T? tensor)) drop(tensor);
                break;
            case Request.Describe when exports.TryGetValue(message.Tensor, out object? located):
                message.SetLayout((located as nint? ?? locate!(located), typeof(byte), [], []));
                break;
            case Request.Describe when describe is not null:
                message.SetLayout(describe(tensors[message.Tensor]));
                break;
            case Request.FindArray:
                message.Address = heap.Find(message.Key);
                break;
            case Request.Collect:
                sync?.Invoke();
                message.Value = heap.Collect(overwrite: message.Value != 0) ? 1 : 0;
                message.Key = heap.LiveBytes;
                break;
            case Request.Count when count is not null:
                message.Value = count();
                break;
            case Request.Make when make is not null:
                message.Tensor = Keep(tensors, make(Heap.ElementOf(message.Text), message.Shape()));
                break;
            case Request.Export:
                message.Tensor = Keep(exports, Export(message.Value, tensors[message.Tensor]));
                break;
            case Request.Release:
                exports.TryRemove(message.Tensor, out object? export);
                (export as IDisposable)?.Dispose();
                break;
            case Request.Forget:
                tensors.TryRemove(message.Tensor, out _);
                break;
            case Request.EnterScope when openScope is not null:
                scopes.Push(openScope());
                break;
            case Request.LeaveScope:
                scopes.Pop().Dispose();
                break;
            case Request.FollowArray:
                heap.Follow(message.Key, GCHandle.FromIntPtr((nint)message.Value).Target);
                break;
            default:
                throw new NotSupportedException();
        }
    }

    /// <summary>Not inlined, so that no stray local keeps the array alive.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    private void ImportArray(ref Message message)
    {
        long[] shape = message.Shape();
        long shaped = message.Value - arrayImports.Length;
        long[] lengths = shaped < 0 ? [Heap.LengthFor(shape)] : shape;
        Array array =
            heap.Lend(message.Key, Heap.ElementOf(message.Text), lengths, message.Address);
        T made =
            shaped < 0 ? arrayImports[message.Value](array, shape) : shapedImports[shaped](array);
        message.Tensor = Keep(tensors, made);
        message.Address = Heap.AddressOf(array);
    }

    private object? Export(long entry, T tensor)
    {
        object? export = exporters[entry](tensor);
        if (export is null or nint || locate is not null) return export;
        (export as IDisposable)?.Dispose();
        throw new NotSupportedException($"the adapter has no Locate for a {export.GetType().Name}");
    }

    private long Keep<TValue>(ConcurrentDictionary<long, TValue> numbered, TValue? made)
    {
        long number = Interlocked.Increment(ref lastNumber);
        numbered[number] = made ?? throw new InvalidOperationException("it returned null");
        return number;
    }

    /// <summary>Null if the adapter leaves the member to its default, or predates it.</summary>
    private TDelegate? Bind<TDelegate>(string name) where TDelegate : Delegate
    {
        int index = Array.FindIndex(members.InterfaceMethods, method => method.Name == name);
        MethodInfo? target = index < 0 ? null : members.TargetMethods[index];
        return target is null || target.DeclaringType == members.InterfaceType
            ? null
            : target.CreateDelegate<TDelegate>(adapter);
    }

    /// <summary>Sorted, so that every worker numbers them alike.</summary>
    private TValue[] Declare<TValue>(string getter, Func<string, string> keywordOf)
    {
        var byName = Bind<Func<IReadOnlyDictionary<string, TValue>>>(getter)?.Invoke();
        if (byName is null) return [];
        string[] names = [.. byName.Keys.Order(StringComparer.Ordinal)];
        declarations.AddRange(names.Select(name => $"{keywordOf(name)} {name}"));
        return [.. names.Select(name => byName[name])];
    }
}
