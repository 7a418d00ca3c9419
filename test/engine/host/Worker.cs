using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace EngineHost;

public record AppFunction(string Name, string Type);

/// <summary>The Node process that holds the app. It is reached over HTTP, where the Functions host uses gRPC.</summary>
public static class Worker
{
    static readonly HttpClient Http = new(new SocketsHttpHandler { UseProxy = false })
    {
        Timeout = Timeout.InfiniteTimeSpan,
    };

    static readonly JsonSerializerSettings KeepDatesAsText = new() { DateParseHandling = DateParseHandling.None };

    public static void Connect(Uri address) => Http.BaseAddress = address;

    public static async Task<AppFunction[]> ListFunctions() =>
        JsonConvert.DeserializeObject<AppFunction[]>(await Http.GetStringAsync("functions"))!;

    // Task.Run leaves the orchestration's single-threaded context, which an await must not resume on.
    public static Task<object?> Invoke(string name, string? input) => Task.Run<object?>(async () =>
    {
        using var response = await Http.PostAsync($"functions/{name}", new StringContent(input ?? "null"));
        var text = await response.Content.ReadAsStringAsync();
        // The extension finds a failed orchestrator's state inside this wording, which is the Functions host's.
        if (!response.IsSuccessStatusCode) throw new Exception($"Result: Failure\nException: {text}\nStack: ");
        return JsonConvert.DeserializeObject<JToken>(text, KeepDatesAsText);
    });
}
