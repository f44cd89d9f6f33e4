#pragma once

namespace lifetime {

/// From now on, stacks go on through .NET's frames, and name them from the runtime's perf map.
void follow_dotnet_frames();

}  // namespace lifetime
