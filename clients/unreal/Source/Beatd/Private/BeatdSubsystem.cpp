#include "BeatdSubsystem.h"

#include "Misc/Paths.h"
#include "Modules/ModuleManager.h"
#include "beatd.h"

IMPLEMENT_MODULE(FDefaultModuleImpl, Beatd)
DEFINE_LOG_CATEGORY_STATIC(LogBeatd, Log, All);

static void LogLastError() {
  UE_LOG(LogBeatd, Error, TEXT("%s"), UTF8_TO_TCHAR(beatd_last_error()));
}

static FBeatdPosition ToUnreal(const beatd_position& From) {
  FBeatdPosition To;
  To.bPlaying = From.state == BEATD_PLAYING;
  To.Segment = UTF8_TO_TCHAR(From.segment);
  To.Seconds = From.seconds;
  To.Bar = static_cast<int32>(From.bar);
  To.BeatInBar = From.beat_in_bar;
  To.BeatPhase = From.beat_phase;
  To.HeardBpm = From.heard_bpm;
  return To;
}

static FBeatdEvent ToUnreal(const beatd_message& Message) {
  const beatd_event& From = Message.event;
  FBeatdEvent To;
  To.Name = UTF8_TO_TCHAR(From.name);
  To.Id = UTF8_TO_TCHAR(From.id);
  To.Revision = static_cast<EBeatdRevision>(Message.type);
  To.Time = From.time;
  for (int32 Index = 0; Index < From.payload_count; ++Index) {
    To.Payload.Add(FString(UTF8_TO_TCHAR(From.payload[Index].key)),
                   FString(UTF8_TO_TCHAR(From.payload[Index].value)));
  }
  To.Values.Append(From.values, From.value_count);
  To.Position = ToUnreal(From.position);
  return To;
}

void UBeatdSubsystem::Initialize(FSubsystemCollectionBase& Collection) {
  Super::Initialize(Collection);
  Adopt(beatd_open(nullptr));
}

void UBeatdSubsystem::Deinitialize() {
  beatd_close(Client);
  Client = nullptr;
  Super::Deinitialize();
}

bool UBeatdSubsystem::Adopt(beatd_client* Opened) {
  if (Opened == nullptr) {
    LogLastError();
    return false;
  }
  beatd_close(Client);
  Client = Opened;
  Callbacks.Reset();
  Signals.Reset();
  Signals.Add(beatd_subscribe(Client, "beat/main/", 0, 0, 0), &OnBeat);
  Signals.Add(beatd_subscribe(Client, "bar/main/", 0, 0, 0), &OnBar);
  Signals.Add(beatd_subscribe(Client, "cue/main/", 0, 0, 0), &OnCue);
  return true;
}

bool UBeatdSubsystem::Launch(const FString& Show, const TArray<FString>& Arguments) {
  TArray<TUniquePtr<FTCHARToUTF8>> Kept;
  TArray<const char*> Words;
  for (const FString& Argument : Arguments) {
    Kept.Add(MakeUnique<FTCHARToUTF8>(*Argument));
    Words.Add(reinterpret_cast<const char*>(Kept.Last()->Get()));
  }
  const FString Path = FPaths::ConvertRelativePathToFull(FPaths::ProjectContentDir() / Show);
  return Adopt(beatd_launch(TCHAR_TO_UTF8(*Path), Words.GetData(), Words.Num(), nullptr));
}

int32 UBeatdSubsystem::Subscribe(const FString& Topic, double LeadSeconds,
                                 FBeatdCallback Callback) {
  const int32 Number = beatd_subscribe(Client, TCHAR_TO_UTF8(*Topic), LeadSeconds, 0, 0);
  if (Number < 0) {
    LogLastError();
  } else {
    Callbacks.Add(Number, Callback);
  }
  return Number;
}

void UBeatdSubsystem::Unsubscribe(int32 Subscription) {
  if (Callbacks.Remove(Subscription) > 0) {
    beatd_unsubscribe(Client, Subscription);
  }
}

void UBeatdSubsystem::Send(const FString& Command) { beatd_send(Client, TCHAR_TO_UTF8(*Command)); }

bool UBeatdSubsystem::GetPosition(FBeatdPosition& Position) const {
  beatd_position Raw;
  const bool bKnown = beatd_get_position(Client, nullptr, &Raw) > 0;
  Position = bKnown ? ToUnreal(Raw) : FBeatdPosition();
  return bKnown;
}

bool UBeatdSubsystem::GetFeature(const FString& Name, TArray<float>& Values, FString& Label) const {
  const float* Raw = nullptr;
  const char* Text = "";
  const int32 Count = beatd_get_feature(Client, nullptr, TCHAR_TO_UTF8(*Name), 0, &Raw, &Text);
  Values = TArray<float>(Raw, FMath::Max(Count, 0));
  Label = UTF8_TO_TCHAR(Count > 0 ? Text : "");
  return Count > 0;
}

bool UBeatdSubsystem::Judge(double PressedAt, const FString& Topic, FString& Window,
                            double& ErrorSeconds) {
  beatd_judgement Raw = {};
  const bool bJudged = beatd_judge(Client, PressedAt, TCHAR_TO_UTF8(*Topic), nullptr, 0, &Raw) > 0;
  Window = UTF8_TO_TCHAR(bJudged ? Raw.window : "miss");
  ErrorSeconds = Raw.error;
  return Raw.hit != 0;
}

double UBeatdSubsystem::Now() { return beatd_now(); }

void UBeatdSubsystem::Tick(float DeltaTime) {
  for (beatd_message Message; beatd_poll(Client, &Message) > 0;) {
    if (Message.type == BEATD_FAILED) {
      UE_LOG(LogBeatd, Warning, TEXT("%s"), UTF8_TO_TCHAR(Message.text));
    } else if (Message.type > BEATD_CANCELLED) {
      UE_CLOG(*Message.text != '\0', LogBeatd, Display, TEXT("%s"), UTF8_TO_TCHAR(Message.text));
    } else if (FBeatdSignal* Signal = Signals.FindRef(Message.source); Signal == nullptr) {
      Callbacks.FindRef(Message.source).ExecuteIfBound(ToUnreal(Message));
    } else if (Message.type == BEATD_EVENT) {
      Signal->Broadcast(ToUnreal(Message));
    }
  }
}

TStatId UBeatdSubsystem::GetStatId() const {
  RETURN_QUICK_DECLARE_CYCLE_STAT(UBeatdSubsystem, STATGROUP_Tickables);
}
