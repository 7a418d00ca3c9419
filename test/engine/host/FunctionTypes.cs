using System.Reflection;
using System.Reflection.Emit;
using Microsoft.Azure.WebJobs;
using Microsoft.Azure.WebJobs.Extensions.DurableTask;

namespace EngineHost;

/// <summary>
/// The WebJobs SDK finds functions by their attributes. Like the Functions host, this emits one attributed method
/// for each function of the Node app, so a new function needs no change here.
/// </summary>
class FunctionTypes(IEnumerable<AppFunction> functions) : ITypeLocator
{
    readonly Type emitted = Emit(functions);

    public IReadOnlyList<Type> GetTypes() => [emitted, typeof(ClientBinding)];

    static Type Emit(IEnumerable<AppFunction> functions)
    {
        var type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("App"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("App")
            .DefineType("Functions", TypeAttributes.Public | TypeAttributes.Abstract | TypeAttributes.Sealed);
        foreach (var (name, trigger) in functions)
        {
            if (trigger == "orchestrationTrigger") AddMethod<OrchestrationTriggerAttribute>(type, name);
            if (trigger == "activityTrigger") AddMethod<ActivityTriggerAttribute>(type, name);
        }
        return type.CreateType();
    }

    static void AddMethod<TTrigger>(TypeBuilder type, string name)
    {
        var invoke = typeof(Worker).GetMethod(nameof(Worker.Invoke))!;
        var method = type.DefineMethod(
            name, MethodAttributes.Public | MethodAttributes.Static, invoke.ReturnType, [typeof(string)]);
        method.SetCustomAttribute(new(typeof(FunctionNameAttribute).GetConstructor([typeof(string)])!, [name]));
        method.DefineParameter(1, ParameterAttributes.None, "input")
            .SetCustomAttribute(new(typeof(TTrigger).GetConstructor([])!, []));
        var body = method.GetILGenerator();
        body.Emit(OpCodes.Ldstr, name);
        body.Emit(OpCodes.Ldarg_0);
        body.Emit(OpCodes.Call, invoke);
        body.Emit(OpCodes.Ret);
    }
}
