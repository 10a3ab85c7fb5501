//! The file chooser and the drag that the browser would show itself, and hands to us instead.

use std::sync::Mutex;

use serde_json::Value;

#[derive(Clone)]
pub struct FileChooser {
    pub session: String,
    /// The file input that opened it.
    pub node: i64,
    pub takes_several: bool,
}

#[derive(Default)]
pub struct NativeUi {
    chooser: Mutex<Option<FileChooser>>,
    /// What the page put into the drag that is under way.
    dragged: Mutex<Option<Value>>,
}

impl NativeUi {
    pub fn chooser_opened(&self, session: &str, params: &Value) {
        let takes_several = params["mode"] == "selectMultiple";
        let chooser =
            params["backendNodeId"].as_i64().map(|node| FileChooser { session: session.into(), node, takes_several });
        *self.chooser.lock().unwrap() = chooser;
    }

    pub fn chooser(&self) -> Option<FileChooser> {
        self.chooser.lock().unwrap().clone()
    }

    pub fn take_chooser(&self) -> Option<FileChooser> {
        self.chooser.lock().unwrap().take()
    }

    pub fn drag_began(&self, params: &Value) {
        *self.dragged.lock().unwrap() = Some(params["data"].clone());
    }

    pub fn take_dragged(&self) -> Option<Value> {
        self.dragged.lock().unwrap().take()
    }
}
