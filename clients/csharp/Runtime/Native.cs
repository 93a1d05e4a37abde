// beatd.h, for P/Invoke. Every struct is blittable, so a call makes no garbage.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

#pragma warning disable 649  // The library fills the fields.

namespace Beatd {
  internal sealed class Handle : SafeHandle {
    public Handle() : base(IntPtr.Zero, true) {}
    public override bool IsInvalid => handle == IntPtr.Zero;

    protected override bool ReleaseHandle() {
      Native.beatd_close(handle);
      return true;
    }
  }

  internal enum MessageType { Event, Retimed, Held, Cancelled, Missed, Connection, Done, Failed }

  internal struct RawEvent {
    public IntPtr Topic, Player, Name, Id, Payload, Values;
    public double Time, DurationSeconds;
    public long Index;
    public int PayloadCount, ValueCount, Kind, Late, Unconfirmed;
    public Position Position;
  }

  internal struct RawMessage {
    public MessageType Type;
    public int Source;
    public IntPtr Text, Overview;
    public ulong CommandId;
    public double CommandTime;
    public RawEvent Event;
  }

  internal struct RawJudgement {
    public IntPtr Window;
    public double Error;
    public int Hit;
    public RawEvent Target;
  }

  internal struct RawWindow {
    public IntPtr Name;
    public double Within;
  }

  /// <summary>Text in native memory, for the length of one call.</summary>
  internal sealed class Texts : IDisposable {
    readonly List<IntPtr> all = new List<IntPtr>();

    public IntPtr Add(string text) {
      byte[] bytes = Native.Utf8(text);
      IntPtr copy = Marshal.AllocHGlobal(bytes.Length);
      Marshal.Copy(bytes, 0, copy, bytes.Length);
      all.Add(copy);
      return copy;
    }

    public void Dispose() => all.ForEach(Marshal.FreeHGlobal);
  }

  internal static class Native {
    const string Library = "beatd";
    const CallingConvention C = CallingConvention.Cdecl;
    static readonly Dictionary<IntPtr, string> names = new Dictionary<IntPtr, string>();

    public static byte[] Utf8(string text) => Encoding.UTF8.GetBytes(text + "\0");

    public static string Text(IntPtr text) {
      int length = 0;
      while (text != IntPtr.Zero && Marshal.ReadByte(text, length) != 0) length++;
      var bytes = new byte[length];
      if (length > 0)
        Marshal.Copy(text, bytes, 0, length);
      return Encoding.UTF8.GetString(bytes);
    }

    /// <summary>For text that the library never frees, which is converted only once.</summary>
    public static string Name(IntPtr text) {
      lock (names) {
        string name;
        return names.TryGetValue(text, out name) ? name : names[text] = Text(text);
      }
    }

    public static float[] Floats(IntPtr first, int count) {
      var values = new float[count];
      if (count > 0)
        Marshal.Copy(first, values, 0, count);
      return values;
    }

    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_get_feature(Handle client, byte[] player, byte[] name,
                                               double time, out IntPtr values, out IntPtr label);

    public static int Checked(int result) {
      if (result < 0)
        throw new BeatdException(Text(beatd_last_error()));
      return result;
    }

    [DllImport(Library, CallingConvention = C)]
    public static extern IntPtr beatd_last_error();
    [DllImport(Library, CallingConvention = C)]
    public static extern double beatd_now();
    [DllImport(Library, CallingConvention = C)]
    public static extern Handle beatd_open(byte[] endpoint);
    [DllImport(Library, CallingConvention = C)]
    public static extern Handle beatd_launch(byte[] show, IntPtr[] arguments, int count,
                                             byte[] program);
    [DllImport(Library, CallingConvention = C)]
    public static extern void beatd_close(IntPtr client);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_subscribe(Handle client, byte[] topic, double lead,
                                             double leadBeats, int skipStale);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_set_lead(Handle client, int number, double lead,
                                            double leadBeats);
    [DllImport(Library, CallingConvention = C)]
    public static extern void beatd_unsubscribe(Handle client, int number);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_poll(Handle client, out RawMessage message);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_get_position(Handle client, byte[] player,
                                                out Position position);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_get_position_at(Handle client, byte[] player, double time,
                                                   out Position position);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_upcoming(Handle client, byte[] topic, double seconds,
                                            [Out] RawEvent[] events, int capacity);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_active_spans(Handle client, byte[] topic,
                                                [Out] RawEvent[] events, int capacity);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_judge(Handle client, double pressedAt, byte[] topic,
                                         RawWindow[] windows, int count,
                                         out RawJudgement judgement);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_open_lane(Handle client, byte[] topic, RawWindow[] windows,
                                             int count);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_judge_lane(Handle client, int lane, double pressedAt,
                                              out RawJudgement judgement);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_calibrate(double[] errors, int count, out double offset);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_set_offsets(Handle client, double audio, double video,
                                               double input);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_get_health(Handle client, out Health health);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_send(Handle client, byte[] command);
    [DllImport(Library, CallingConvention = C)]
    public static extern int beatd_send_words(Handle client, IntPtr[] words, int count,
                                              double notBefore);
  }
}
