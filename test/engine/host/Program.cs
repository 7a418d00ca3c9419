// Runs Microsoft's Durable extension with its Azure Storage provider, and leaves every function to a Node worker.
// Arguments: the worker's address, host.json, then overrides of that file as key=value.
using EngineHost;
using Microsoft.Azure.WebJobs;
using Microsoft.Azure.WebJobs.Extensions.DurableTask;
using Microsoft.Azure.WebJobs.Host.Config;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

// The extension blocks a thread for each call to an orchestrator.
ThreadPool.SetMinThreads(200, 200);
Worker.Connect(new Uri(args[0]));

var hostJson = new ConfigurationBuilder().AddJsonFile(args[1]).AddCommandLine(args[2..]).Build();
var settings = hostJson.AsEnumerable().Select(pair => KeyValuePair.Create($"AzureWebJobs:{pair.Key}", pair.Value));
var functions = new FunctionTypes(await Worker.ListFunctions());

using var host = new HostBuilder()
    .ConfigureWebJobs(jobs => jobs.UseHostId("enginehost").AddAzureStorageCoreServices().AddDurableTask())
    .ConfigureAppConfiguration(configuration => configuration.AddInMemoryCollection(settings))
    .ConfigureLogging(logging => logging
        .SetMinimumLevel(hostJson.GetValue("engineLogLevel", LogLevel.Warning))
        .AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace))
    .ConfigureServices(services =>
    {
        services.AddSingleton<ITypeLocator>(functions);
#pragma warning disable CS0618 // The interface is obsolete, but the client binding does not work without it.
        services.AddSingleton<IWebHookProvider>(new WebHooks(new Uri(args[0])));
    })
    .Build();

await host.StartAsync();
await host.Services.GetRequiredService<IJobHost>().CallAsync(nameof(ClientBinding.PrintClientBinding));

// The worker holds the other end, so this process never outlives it.
await Console.In.ReadToEndAsync();
Environment.Exit(0);

class WebHooks(Uri origin) : IWebHookProvider
{
    public Uri GetUrl(IExtensionConfigProvider extension) => new(origin, "/runtime/webhooks/durabletask");
}

public static class ClientBinding
{
    /// <summary>Tells the worker that the host has started, and what to give functions that use the client.</summary>
    [NoAutomaticTrigger]
    public static void PrintClientBinding([DurableClient] string binding) => Console.WriteLine(binding.ReplaceLineEndings(""));
}
