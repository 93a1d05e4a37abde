// As much of Unity as the component uses, so that it can be compiled and run without the editor.
using System;

namespace UnityEngine {
  public class MonoBehaviour {}
  public class TooltipAttribute : Attribute {
    public TooltipAttribute(string text) {}
  }
  public class AddComponentMenu : Attribute {
    public AddComponentMenu(string path) {}
  }
  public class DefaultExecutionOrder : Attribute {
    public DefaultExecutionOrder(int order) {}
  }
  public static class Application {
    public static string streamingAssetsPath => ".";
  }
  public static class Time {
    public static double realtimeSinceStartupAsDouble => Beatd.Client.Now - 123;
    public static float unscaledDeltaTime => 0.002f;
  }
  public static class AudioSettings {
    public const double Epoch = 77;
    public static double dspTime => Math.Floor((Beatd.Client.Now + Epoch) / 0.02) * 0.02;
  }
  public static class Debug {
    public static void LogWarning(string text, object context) => Console.Error.WriteLine(text);
    public static void LogError(string text, object context) => Console.Error.WriteLine(text);
  }
}

namespace UnityEngine.Events {
  public class UnityEvent<T> {
    Action<T> listeners;
    public void AddListener(Action<T> listener) => listeners += listener;
    public void Invoke(T value) => listeners?.Invoke(value);
  }
}
