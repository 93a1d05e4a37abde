using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

#pragma warning disable 649  // The library fills the fields.

namespace Beatd {
  public sealed class BeatdException : Exception {
    public BeatdException(string cause) : base(cause) {}
  }

  public enum PlayState { Stopped, Playing, Paused }
  public enum Connection { None, Following, Coasting }

  /// <summary>Where a player is. The beat fields mean something only if Bpm is not 0.</summary>
  [StructLayout(LayoutKind.Sequential)]
  public struct Position {
    readonly IntPtr segment, meter;
    public readonly double Seconds, BeatPhase, ElapsedSeconds, ElapsedBeats, Bpm, HeardBpm, Speed;
    public readonly long BeatIndex, Bar, LoopIndex;
    public readonly int BeatInBar, BeatsPerBar;
    public readonly PlayState State;

    public string Segment => Native.Name(segment);
    public string Meter => Native.Name(meter);
  }

  [StructLayout(LayoutKind.Sequential)]
  public struct Health {
    public readonly double ClockUncertainty, ClockSkewPpm, OutputLatency;
    public readonly long Dropouts;
    public readonly Connection Connection;
  }

  public sealed class MusicEvent {
    public readonly string Topic, Player, Name;
    /// <summary>The same in every message about this event.</summary>
    public readonly string Id;
    public readonly Dictionary<string, string> Payload = new Dictionary<string, string>();
    /// <summary>Of a feature.</summary>
    public readonly float[] Values;
    /// <summary>When it is heard, on the clock of Client.Now.</summary>
    public readonly double Time;
    public readonly double DurationSeconds;
    public readonly long Index;
    public readonly bool Late, Unconfirmed;
    public readonly Position Position;

    public double SecondsLeft => Time - Client.Now;

    internal MusicEvent(RawEvent raw) {
      Topic = Native.Text(raw.Topic);
      Player = Native.Text(raw.Player);
      Name = Native.Text(raw.Name);
      Id = Native.Text(raw.Id);
      Func<int, string> text = at => Native.Text(Marshal.ReadIntPtr(raw.Payload, at * IntPtr.Size));
      for (int pair = 0; pair < raw.PayloadCount; pair++)
        Payload[text(2 * pair)] = text(2 * pair + 1);
      Values = Native.Floats(raw.Values, raw.ValueCount);
      Time = raw.Time;
      DurationSeconds = raw.DurationSeconds;
      Index = raw.Index;
      Late = raw.Late != 0;
      Unconfirmed = raw.Unconfirmed != 0;
      Position = raw.Position;
    }
  }

  public sealed class Judgement {
    public readonly string Window;
    /// <summary>Seconds; negative is early.</summary>
    public readonly double Error;
    public readonly bool Hit;
    public readonly MusicEvent Target;

    internal Judgement(RawJudgement raw) {
      Window = Native.Text(raw.Window);
      Error = raw.Error;
      Hit = raw.Hit != 0;
      Target = new MusicEvent(raw.Target);
    }
  }

  /// <summary>The answer to a command, which comes in Poll().</summary>
  public sealed class Ticket {
    public bool Answered { get; internal set; }
    /// <summary>Null unless it failed.</summary>
    public string Error { get; internal set; }
    public ulong CommandId { get; internal set; }
    /// <summary>When it will be heard; 0 if a pause holds it.</summary>
    public double Time { get; internal set; }
  }

  /// <summary>It lasts until it is disposed, or its client is.</summary>
  public class Subscription : IDisposable {
    public Action<MusicEvent> OnEvent, OnRetime, OnHold, OnCancel;
    internal readonly Client Owner;
    internal readonly int Number;

    internal Subscription(Client owner, int number) {
      Owner = owner;
      Number = number;
    }

    public void SetLead(double seconds, double beats = 0) =>
        Native.Checked(Native.beatd_set_lead(Owner.Handle, Number, seconds, beats));
    public void Dispose() => Owner.Forget(Number);
  }

  /// <summary>Judges presses so that each target can be hit once. OnEvent gets those
  /// missed.</summary>
  public sealed class Lane : Subscription {
    internal Lane(Client owner, int number) : base(owner, number) {}

    public Judgement Judge(double pressedAt) {
      RawJudgement raw;
      return Native.Checked(Native.beatd_judge_lane(Owner.Handle, Number, pressedAt, out raw)) > 0
                 ? new Judgement(raw)
                 : null;
    }
  }
}
