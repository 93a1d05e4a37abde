using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.ExceptionServices;

namespace Beatd {
  /// <summary>Connects, syncs clocks and reconnects by itself. Use it from one thread. Times are
  /// seconds on the clock of Now.</summary>
  public sealed class Client : IDisposable {
    internal readonly Handle Handle;
    readonly Dictionary<int, Subscription> subscriptions = new Dictionary<int, Subscription>();
    readonly Dictionary<int, Ticket> tickets = new Dictionary<int, Ticket>();
    readonly Dictionary<string, byte[]> players = new Dictionary<string, byte[]>();

    public event Action<Connection> ConnectionChanged;
    /// <summary>Hears of a missing daemon, of commands that failed, and of exceptions that
    /// Poll() could not throw.</summary>
    public Action<string> Warn = Print;

    public static double Now => Native.beatd_now();

    public Client(string endpoint = "") : this(Native.beatd_open(Native.Utf8(endpoint))) {}

    Client(Handle handle) {
      Native.Checked(handle.IsInvalid ? -1 : 0);
      Handle = handle;
    }

    /// <summary>Starts a private daemon, with the arguments of `beatd play`. It ends with this
    /// client.</summary>
    public static Client Launch(string show, string[] arguments = null, string program = "") {
      using (var texts = new Texts()) {
        IntPtr[] words = (arguments ?? new string[0]).Select(texts.Add).ToArray();
        return new Client(
            Native.beatd_launch(Native.Utf8(show), words, words.Length, Native.Utf8(program)));
      }
    }

    public void Dispose() => Handle.Dispose();

    public Subscription On(string topic, Action<MusicEvent> callback, double lead = 0,
                           double leadBeats = 0, bool skipStale = false) {
      int number = Native.Checked(
          Native.beatd_subscribe(Handle, Native.Utf8(topic), lead, leadBeats, skipStale ? 1 : 0));
      return subscriptions[number] = new Subscription(this, number) { OnEvent = callback };
    }

    /// <summary>Runs the callbacks that are due. Call it once a video frame. If some throw, the
    /// others still run; then the first exception is thrown again, and the rest go to
    /// Warn.</summary>
    public void Poll() {
      RawMessage message;
      Exception first = null;
      while (!Handle.IsClosed && Native.beatd_poll(Handle, out message) > 0)
        Deliver(ref message, ref first);
      if (first != null)
        ExceptionDispatchInfo.Capture(first).Throw();
    }

    /// <summary>What is heard now. Null while there is no daemon.</summary>
    public Position? GetPosition(string player = null) {
      Position position;
      return Native.beatd_get_position(Handle, PlayerName(player), out position) > 0
                 ? position
                 : (Position?)null;
    }

    public Position? GetPositionAt(double time, string player = null) {
      Position position;
      return Native.beatd_get_position_at(Handle, PlayerName(player), time, out position) > 0
                 ? position
                 : (Position?)null;
    }

    /// <summary>Such as "loudness", now or at a time. Empty until the daemon has worked it
    /// out, and while nothing plays.</summary>
    public float[] GetFeature(string name, double time = 0, string player = null) {
      IntPtr values, label;
      int count = Native.Checked(Native.beatd_get_feature(
          Handle, PlayerName(player), Native.Utf8(name), time, out values, out label));
      return Native.Floats(values, count);
    }

    /// <summary>The name of a "note", "chord" or "key", such as F#m; otherwise empty.</summary>
    public string GetFeatureLabel(string name, double time = 0, string player = null) {
      IntPtr values, label;
      int count = Native.Checked(Native.beatd_get_feature(
          Handle, PlayerName(player), Native.Utf8(name), time, out values, out label));
      return count > 0 ? Native.Text(label) : "";
    }

    public MusicEvent[] Upcoming(string topic, double seconds) =>
        List(events => Native.beatd_upcoming(Handle, Native.Utf8(topic), seconds, events,
                                             events.Length));

    public MusicEvent[] ActiveSpans(string topic = "cue/") => List(
        events => Native.beatd_active_spans(Handle, Native.Utf8(topic), events, events.Length));

    /// <summary>Null with no target near. Windows are names and their widths in seconds.</summary>
    public Judgement Judge(double pressedAt, string topic = "beat/main/",
                           IDictionary<string, double> windows = null) {
      using (var texts = new Texts()) {
        RawWindow[] raw = Windows(windows, texts);
        RawJudgement result;
        return Native.Checked(Native.beatd_judge(Handle, pressedAt, Native.Utf8(topic), raw,
                                                 raw.Length, out result)) > 0
                   ? new Judgement(result)
                   : null;
      }
    }

    public Lane OpenLane(string topic, Action<MusicEvent> onMiss = null,
                         IDictionary<string, double> windows = null) {
      using (var texts = new Texts()) {
        RawWindow[] raw = Windows(windows, texts);
        var lane =
            new Lane(this, Native.Checked(Native.beatd_open_lane(Handle, Native.Utf8(topic), raw,
                                                                 raw.Length))) { OnEvent = onMiss };
        subscriptions[lane.Number] = lane;
        return lane;
      }
    }

    /// <summary>Turns the errors of 8 or more taps into an amount to add to the input
    /// offset.</summary>
    public static double Calibrate(double[] errors) {
      double offset;
      Native.Checked(Native.beatd_calibrate(errors, errors.Length, out offset));
      return offset;
    }

    public void SetOffsets(double audio = 0, double video = 0, double input = 0) =>
        Native.Checked(Native.beatd_set_offsets(Handle, audio, video, input));

    public Health GetHealth() {
      Health health;
      Native.Checked(Native.beatd_get_health(Handle, out health));
      return health;
    }

    /// <summary>Any command, in beatctl's words.</summary>
    public Ticket Send(string command) =>
        tickets[Native.Checked(Native.beatd_send(Handle, Native.Utf8(command)))] = new Ticket();

    /// <summary>The same in words, with numbers written the same way in every country.</summary>
    public Ticket Command(params object[] words) {
      using (var texts = new Texts()) {
        IntPtr[] raw = words
                           .Select(word => texts.Add(Convert.ToString(
                                       word, System.Globalization.CultureInfo.InvariantCulture)))
                           .ToArray();
        return tickets[Native.Checked(Native.beatd_send_words(Handle, raw, raw.Length, 0))] =
                   new Ticket();
      }
    }

    public Ticket SetState(string name) => Command("state", name);
    public Ticket Stinger(string name) => Command("stinger", name);
    public Ticket SetParameter(string name, double value) => Command("param", name, value);

    internal void Forget(int number) {
      if (subscriptions.Remove(number) && !Handle.IsClosed)
        Native.beatd_unsubscribe(Handle, number);
    }

    byte[] PlayerName(string player) {
      byte[] bytes = null;
      return player == null || players.TryGetValue(player, out bytes)
                 ? bytes
                 : players[player] = Native.Utf8(player);
    }

    static RawWindow[] Windows(IDictionary<string, double> windows, Texts texts) {
      return (windows ?? new Dictionary<string, double>())
          .Select(pair => new RawWindow { Name = texts.Add(pair.Key), Within = pair.Value })
          .ToArray();
    }

    static MusicEvent[] List(Func<RawEvent[], int> fill, int capacity = 64) {
      var events = new RawEvent[capacity];
      int count = Native.Checked(fill(events));
      return count > capacity ? List(fill, 2 * count)
                              : events.Take(count).Select(raw => new MusicEvent(raw)).ToArray();
    }

    // Each handler of a delegate runs, whatever those before it throw.
    void Call<T>(Action<T> handlers, T value, ref Exception first) {
      if (handlers == null)
        return;
      foreach (Action<T> handler in handlers.GetInvocationList()) {
        try {
          handler(value);
        } catch (Exception error) {
          if (first == null)
            first = error;
          else
            Report("a callback threw: " + error);
        }
      }
    }

    void Report(string text) {
      try {
        (Warn ?? Print)(text);
      } catch (Exception error) {
        Print(text + "\nand so did Warn: " + error);
      }
    }

    static void Print(string text) => Console.Error.WriteLine("beatd: " + text);

    void Deliver(ref RawMessage message, ref Exception first) {
      Subscription to;
      Ticket ticket;
      if (message.Type <= MessageType.Missed) {
        if (!subscriptions.TryGetValue(message.Source, out to))
          return;
        Action<MusicEvent>[] callbacks = { to.OnEvent, to.OnRetime, to.OnHold, to.OnCancel,
                                           to.OnEvent };
        Action<MusicEvent> callback = callbacks[(int)message.Type];
        if (callback != null)
          Call(callback, new MusicEvent(message.Event), ref first);
        return;
      }
      string text = Native.Text(message.Text);
      bool connection = message.Type == MessageType.Connection;
      if (text != "" && !(connection && message.Source == (int)Connection.Following))
        Call(Warn, text, ref first);
      if (connection) {
        Call(ConnectionChanged, (Connection)message.Source, ref first);
      } else if (tickets.TryGetValue(message.Source, out ticket)) {
        tickets.Remove(message.Source);
        ticket.Answered = true;
        ticket.Error = message.Type == MessageType.Failed ? text : null;
        ticket.CommandId = message.CommandId;
        ticket.Time = message.CommandTime;
      }
    }
  }
}
