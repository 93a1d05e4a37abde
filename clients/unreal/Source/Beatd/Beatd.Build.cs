using System.IO;
using UnrealBuildTool;

public class Beatd : ModuleRules {
  public Beatd(ReadOnlyTargetRules Target) : base(Target) {
    PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
    PublicDependencyModuleNames.AddRange(new[] { "Core", "CoreUObject", "Engine" });

    // The folder that scripts/bundle makes. The daemon is found beside the library.
    string Bundle = Path.Combine(PluginDirectory, "ThirdParty", "beatd");
    PrivateIncludePaths.Add(Bundle);
    PublicAdditionalLibraries.Add(Path.Combine(Bundle, "libbeatd.so"));
    PublicRuntimeLibraryPaths.Add(Bundle);
    RuntimeDependencies.Add(Path.Combine(Bundle, "..."));
  }
}
