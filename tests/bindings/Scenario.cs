// The scenario of system/test_bindings.py, in C#. With "time", it times its calls instead.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Threading;
using Beatd;

static class Scenario {
  static void Say(string step,
                  bool passed) => Console.WriteLine(step + (passed ? " ok" : " FAILED"));

  static void Wait(Action poll, Func<bool> done) {
    for (; !done(); Thread.Sleep(2)) poll();
  }

  static void TimeCalls(Client music) {
    const int Count = 2000000;
    music.On("cue/main/", cue => {});
    Wait(music.Poll, () => music.GetPosition()?.Segment != null);
    music.Poll();
    long garbage = GC.GetAllocatedBytesForCurrentThread();
    double start = Client.Now;
    for (int i = 0; i < Count; i++) music.GetPosition();
    double middle = Client.Now;
    for (int i = 0; i < Count; i++) music.Poll();
    double end = Client.Now;
    garbage = GC.GetAllocatedBytesForCurrentThread() - garbage;
    Console.WriteLine(
        $"position {(middle - start) / Count * 1e9:F0} ns, poll {(end - middle) / Count * 1e9:F0} ns, {garbage} bytes of garbage");
  }

  // The component, called as Unity would.
  static bool ComponentWorks() {
    var component = new BeatdMusic { Lead = 0.1f };
    Action<string> call = name =>
        typeof(BeatdMusic)
            .GetMethod(name, BindingFlags.NonPublic | BindingFlags.Instance)
            .Invoke(component, null);
    MusicEvent bar = null;
    component.OnBar.AddListener(heard => bar = heard);
    call("OnEnable");
    Wait(() => call("Update"), () => bar != null);
    bool works =
        component.Judge(BeatdMusic.ToInputTime(bar.Time)).Hit &&
        component.Position.Value.Meter == "4/4" &&
        Math.Abs(component.ToDspTime(bar.Time) - bar.Time - UnityEngine.AudioSettings.Epoch) < 0.03;
    call("OnDisable");
    return works && component.Client == null;
  }

  static void Main(string[] arguments) {
    var music = new Client();
    if (arguments.Length > 0) {
      TimeCalls(music);
      return;
    }
    var beats = new List<MusicEvent>();
    var connections = new List<Connection>();
    MusicEvent cue = null, cancelled = null;
    music.ConnectionChanged += connections.Add;
    music.On("beat/main/", beats.Add);
    Wait(music.Poll, () => connections.Count > 0);
    Say("absent", connections[0] == Connection.None && music.GetPosition() == null);
    Wait(music.Poll, () => beats.Count > 1);
    Say("beats", beats[1].Index == beats[0].Index + 1 &&
                     Math.Abs(beats[1].Time - beats[0].Time - 0.25) < 0.005);
    Judgement judgement = music.Judge(beats[1].Time + 0.06);
    Say("judgement", judgement.Window == "good" && Math.Abs(judgement.Error - 0.06) < 0.01);

    music.On("cue/main/sword/", heard => cue = heard, 9).OnCancel = heard => cancelled = heard;
    music.Send("seek 20.5s");
    Wait(music.Poll, () => cue != null);
    Say("lead", cue.SecondsLeft > 1 && cue.Payload["mark"] == "é");
    music.Command("seek", "0s");
    Wait(music.Poll, () => cancelled != null);
    Say("cancel", cancelled.Id == cue.Id);

    Ticket refused = music.SetState("x y");
    Wait(music.Poll, () => refused.Answered);
    Lane lane = music.OpenLane("beat/", null, new Dictionary<string, double> { { "near", 0.02 } });
    Say("queries", refused.Error != null && music.Upcoming("grid/64n/", 2).Length > 120 &&
                       lane.Judge(music.Upcoming("beat/", 1)[0].Time).Window == "near" &&
                       ComponentWorks());

    Wait(music.Poll, () => beats[beats.Count - 1].Position.Bpm == 200);
    Say("restart", connections.LastIndexOf(Connection.None) > 0);
    music.Dispose();
    int cycles = 0;
    for (; cycles < 100; cycles++) {
      using (var other = new Client())
          Wait(other.Poll, () => cycles % 2 == 1 || other.GetPosition() != null);
    }
    Say("cycles", cycles == 100);
  }
}
