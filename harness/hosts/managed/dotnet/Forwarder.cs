using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

namespace LifetimeCheck;

internal interface IForwarder
{
    void Perform(ref Message message);
}

/// <summary>Turns requests into calls of one adapter, and numbers its tensors.</summary>
internal sealed class Forwarder<T> : IForwarder where T : class
{
    private readonly object adapter;
    private readonly InterfaceMapping members;
    private readonly List<string> declarations = ["host dotnet"];
    private readonly Func<Array, long[], T>[] arrayImports;
    private readonly Action<T>[] operations;
    private readonly Action<T> drop;
    private readonly Func<T, T>? view;
    private readonly Func<T, (nint, Type, long[], long[])>? describe;
    private readonly Func<long>? count;
    private readonly Action? sync;
    private readonly ConcurrentDictionary<long, T> tensors = new();
    private readonly Heap heap = new();
    private long lastTensor;

    /// <summary>The contract is the adapter's own copy of the interface.</summary>
    public Forwarder(object adapter, Type contract)
    {
        this.adapter = adapter;
        members = adapter.GetType().GetInterfaceMap(contract);
        declarations.Add($"host-version .NET {Environment.Version}");
        declarations.Add($"name {Bind<Func<string>>("get_Name")?.Invoke()}");
        declarations.Add($"version {Bind<Func<string>>("get_Version")?.Invoke()}");
        arrayImports = Declare<Func<Array, long[], T>>("array", "get_ArrayImports");
        operations = Declare<Action<T>>("operation", "get_Operations");
        drop = Bind<Action<T>>("Drop")
            ?? throw new LoadException("its IAdapter has no Drop; compile the shipped IAdapter.cs");
        view = Bind<Func<T, T>>("View");
        describe = Bind<Func<T, (nint, Type, long[], long[])>>("Describe");
        count = Bind<Func<long>>("Count");
        sync = Bind<Action>("Sync");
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
                message.Tensor = Keep(view(tensors[message.Tensor]));
                break;
            case Request.Operate:
                operations[message.Value](tensors[message.Tensor]);
                break;
            case Request.Drop:
                if (tensors.TryRemove(message.Tensor, out T? tensor)) drop(tensor);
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
                break;
            case Request.Count when count is not null:
                message.Value = count();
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
        Array array = heap.Lend(message.Key, message.Text, shape, message.Address);
        message.Tensor = Keep(arrayImports[message.Value](array, shape));
        message.Address = Heap.AddressOf(array);
    }

    private long Keep(T? tensor)
    {
        long number = Interlocked.Increment(ref lastTensor);
        tensors[number] = tensor ?? throw new InvalidOperationException("it returned null");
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
    private TValue[] Declare<TValue>(string keyword, string getter)
    {
        var byName = Bind<Func<IReadOnlyDictionary<string, TValue>>>(getter)?.Invoke();
        if (byName is null) return [];
        string[] names = [.. byName.Keys.Order(StringComparer.Ordinal)];
        declarations.AddRange(names.Select(name => $"{keyword} {name}"));
        return [.. names.Select(name => byName[name])];
    }
}
