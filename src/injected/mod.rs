//! The code that runs in pages. `make generate` bundles the modules in this folder.

/// The isolated world of the bridge and the engine.
pub const WORLD: &str = "errand";
pub const BRIDGE: &str = include_str!("early/bridge.js");
pub const HOOK: &str = include_str!("early/hook.js");
pub const NO_PREFETCH: &str = include_str!("early/no_prefetch.js");

/// Defines the engine without running any of it.
pub const ENGINE: &str =
    concat!("globalThis.makeEngine = () => {\n", include_str!("bundles/engine.js"), "return errand.default;\n};");
/// The engine is kept on its world's global, so that two callers who start it at once get the same one.
pub const START_ENGINE: &str = "globalThis.errandEngine ??= globalThis.makeEngine?.()";

/// Defines `errand.saveStorage` and `errand.restoreStorage`.
pub const STORAGE: &str = include_str!("bundles/storage.js");
/// What an exported script runs in its page.
pub const EXPORTED: &str = include_str!("bundles/exported.js");
