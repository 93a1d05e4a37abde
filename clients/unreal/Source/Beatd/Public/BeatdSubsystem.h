#pragma once

#include "CoreMinimal.h"
#include "Subsystems/GameInstanceSubsystem.h"
#include "Tickable.h"
// Unreal wants this one last.
#include "BeatdSubsystem.generated.h"

USTRUCT(BlueprintType)
struct FBeatdPosition {
  GENERATED_BODY()

  UPROPERTY(BlueprintReadOnly, Category = "beatd") bool bPlaying = false;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") FString Segment;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") double Seconds = 0;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") int32 Bar = 0;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") int32 BeatInBar = 0;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") double BeatPhase = 0;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") double HeardBpm = 0;
};

UENUM(BlueprintType)
enum class EBeatdRevision : uint8 { Announced, Retimed, Held, Cancelled };

USTRUCT(BlueprintType)
struct FBeatdEvent {
  GENERATED_BODY()

  UPROPERTY(BlueprintReadOnly, Category = "beatd") FString Name;
  /** The same in every message about this event. */
  UPROPERTY(BlueprintReadOnly, Category = "beatd") FString Id;
  UPROPERTY(BlueprintReadOnly, Category = "beatd")
  EBeatdRevision Revision = EBeatdRevision::Announced;
  /** When it is heard, on the clock of Now(). */
  UPROPERTY(BlueprintReadOnly, Category = "beatd") double Time = 0;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") TMap<FString, FString> Payload;
  /** Of a feature. */
  UPROPERTY(BlueprintReadOnly, Category = "beatd") TArray<float> Values;
  UPROPERTY(BlueprintReadOnly, Category = "beatd") FBeatdPosition Position;
};

DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FBeatdSignal, const FBeatdEvent&, Event);
DECLARE_DYNAMIC_DELEGATE_OneParam(FBeatdCallback, const FBeatdEvent&, Event);

/** Joins a running daemon when the game starts, or launches a private one. */
UCLASS()
class BEATD_API UBeatdSubsystem : public UGameInstanceSubsystem, public FTickableGameObject {
  GENERATED_BODY()

 public:
  UPROPERTY(BlueprintAssignable, Category = "beatd") FBeatdSignal OnBeat;
  UPROPERTY(BlueprintAssignable, Category = "beatd") FBeatdSignal OnBar;
  UPROPERTY(BlueprintAssignable, Category = "beatd") FBeatdSignal OnCue;

  /** The show is relative to the Content folder. Earlier subscriptions end. */
  UFUNCTION(BlueprintCallable, Category = "beatd", meta = (AutoCreateRefTerm = "Arguments"))
  bool Launch(const FString& Show, const TArray<FString>& Arguments);
  /** The callback gets each event that long before it is heard, and its revisions. */
  UFUNCTION(BlueprintCallable, Category = "beatd")
  int32 Subscribe(const FString& Topic, double LeadSeconds, FBeatdCallback Callback);
  UFUNCTION(BlueprintCallable, Category = "beatd") void Unsubscribe(int32 Subscription);
  /** Any command, in beatctl's words. */
  UFUNCTION(BlueprintCallable, Category = "beatd") void Send(const FString& Command);
  UFUNCTION(BlueprintPure, Category = "beatd") bool GetPosition(FBeatdPosition& Position) const;
  /** Such as "loudness". False until the daemon has worked it out, and while nothing plays. */
  UFUNCTION(BlueprintPure, Category = "beatd")
  bool GetFeature(const FString& Name, TArray<float>& Values, FString& Label) const;
  /** Whether a press was a hit. An empty topic is the beat. */
  UFUNCTION(BlueprintCallable, Category = "beatd")
  bool Judge(double PressedAt, const FString& Topic, FString& Window, double& ErrorSeconds);
  UFUNCTION(BlueprintPure, Category = "beatd") static double Now();

  void Initialize(FSubsystemCollectionBase& Collection) override;
  void Deinitialize() override;
  void Tick(float DeltaTime) override;
  bool IsTickable() const override { return Client != nullptr; }
  bool IsTickableWhenPaused() const override { return true; }
  TStatId GetStatId() const override;

 private:
  bool Adopt(struct beatd_client* Opened);

  struct beatd_client* Client = nullptr;
  TMap<int32, FBeatdSignal*> Signals;
  TMap<int32, FBeatdCallback> Callbacks;
};
