#if UNITY_5_3_OR_NEWER
using System;
using System.IO;
using UnityEngine;
using UnityEngine.Events;

namespace Beatd {
  /// <summary>Put it on an object, and wire its events in the inspector.</summary>
  [AddComponentMenu("Audio/Beatd Music"), DefaultExecutionOrder(-100)]
  public sealed class BeatdMusic : MonoBehaviour {
    [Serializable]
    public sealed class Trigger {
      [Tooltip("A cue or a family of cues; empty for all.")]
      public string Name = "";
      [Tooltip("Seconds before it is heard.")]
      public float Lead = 0;
      public UnityEvent<MusicEvent> OnCue = new UnityEvent<MusicEvent>();
      public UnityEvent<MusicEvent> OnRetime = new UnityEvent<MusicEvent>();
      public UnityEvent<MusicEvent> OnHold = new UnityEvent<MusicEvent>();
      public UnityEvent<MusicEvent> OnCancel = new UnityEvent<MusicEvent>();
    }

    [Tooltip(
        "A show or song in StreamingAssets, for a private daemon. Empty to join a running one.")]
    public string Show = "";
    public string[] Arguments = new string[0];
    public string Endpoint = "";
    public string Player = "main";
    [Tooltip("Seconds before each beat and bar is heard.")]
    public float Lead = 0;
    public UnityEvent<MusicEvent> OnBeat = new UnityEvent<MusicEvent>();
    public UnityEvent<MusicEvent> OnBar = new UnityEvent<MusicEvent>();
    public Trigger[] Cues = { new Trigger() };

    double dspOffset = double.NegativeInfinity;  // dspTime less Client.Now.

    /// <summary>Null while this is disabled, or if it could not be opened.</summary>
    public Client Client { get; private set; }
    public Position? Position => Client?.GetPosition(Player);

    /// <summary>Takes the Input System's time, which is that of realtimeSinceStartup.</summary>
    public Judgement Judge(double inputTime,
                           string topic = null) => Client?.Judge(FromInputTime(inputTime),
                                                                 topic ?? $"beat/{Player}/");

    public void SetState(string state) => Client?.Command("state", state, "--player", Player);
    public void Stinger(string stinger) => Client?.Command("stinger", stinger, "--player", Player);
    public void Send(string command) => Client?.Send(command);

    public static double FromInputTime(double time) => time - Time.realtimeSinceStartupAsDouble
                                                       + Client.Now;
    public static double ToInputTime(double time) => time - Client.Now
                                                     + Time.realtimeSinceStartupAsDouble;
    /// <summary>For PlayScheduled. Unity's own output latency comes on top.</summary>
    public double ToDspTime(double time) => time + dspOffset;
    public double FromDspTime(double time) => time - dspOffset;

    void OnEnable() {
      try {
        FollowDspTime();
        string bundled = Path.Combine(Application.streamingAssetsPath, "beatd", "beatd");
        Client = Show == "" ? new Client(Endpoint)
                            : Client.Launch(Path.Combine(Application.streamingAssetsPath, Show),
                                            Arguments, File.Exists(bundled) ? bundled : "");
        Client.Warn = text => Debug.LogWarning("beatd: " + text, this);
        Client.On($"beat/{Player}/", OnBeat.Invoke, Lead);
        Client.On($"bar/{Player}/", OnBar.Invoke, Lead);
        foreach (Trigger cue in Cues) {
          Subscription subscription =
              Client.On($"cue/{Player}/{cue.Name}", cue.OnCue.Invoke, cue.Lead);
          subscription.OnRetime = cue.OnRetime.Invoke;
          subscription.OnHold = cue.OnHold.Invoke;
          subscription.OnCancel = cue.OnCancel.Invoke;
        }
      } catch (BeatdException error) {
        Debug.LogError("beatd: " + error.Message, this);
      } catch (DllNotFoundException) {
        Debug.LogError(
            "beatd: its native library is missing; install beatd, or add a bundle as in docs/games.md",
            this);
      }
    }

    // Unity also calls this before every domain reload.
    void OnDisable() {
      Client?.Dispose();
      Client = null;
    }

    void Update() {
      if (Client == null)
        return;
      FollowDspTime();
      Client.Poll();
    }

    // dspTime moves a buffer at a time, so its true line is the upper edge of the readings. The
    // slow fall allows for drift, and a large gap is a pause of the audio.
    void FollowDspTime() {
      double reading = AudioSettings.dspTime - Client.Now;
      dspOffset = dspOffset - reading > 0.2
                      ? reading
                      : Math.Max(reading, dspOffset - 2e-4 * Time.unscaledDeltaTime);
    }
  }
}
#endif
