//! The scripts that run in pages.

/// The isolated world of the bridge and the engine.
pub const WORLD: &str = "errand";
pub const BRIDGE: &str = include_str!("bridge.js");
pub const HOOK: &str = include_str!("hook.js");
pub const NO_PREFETCH: &str = include_str!("no_prefetch.js");

macro_rules! engine {
    ($($file:literal)*) => {
        concat!("globalThis.makeEngine = () => {\n", $(include_str!(concat!("engine/", $file, ".js")),)* "return engine;\n};")
    };
}
/// Defines the engine without running any of it.
pub const ENGINE: &str = engine!(
    "memory" "dom" "visibility" "maps" "order" "widgets" "roles" "names" "meaning" "refs" "walk" "snapshot" "locate" "aim" "drag" "fields" "leaving" "choices" "options"
    "scroll" "settle" "read" "masks" "rules" "learn" "index"
);
/// The engine is kept on its world's global, so that two callers who start it at once get the same one.
pub const START_ENGINE: &str = "globalThis.errandEngine ??= globalThis.makeEngine?.()";
