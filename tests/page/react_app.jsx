import { useState } from "react";
import { createPortal } from "react-dom";
import { createRoot } from "react-dom/client";

function Dropdown({ value, onChange }) {
  const [open, setOpen] = useState(false);
  const options = ["Red", "Green", "Blue"].map((name) => (
    <li key={name} role="option" onClick={() => (onChange(name), setOpen(false))}>
      {name}
    </li>
  ));
  return (
    <>
      <button role="combobox" aria-label="Colour" aria-expanded={open} onClick={() => setOpen(!open)}>
        {value}
      </button>
      {open && createPortal(<ul role="listbox">{options}</ul>, document.body)}
    </>
  );
}

// Rows are keyed by position, so scrolling reuses their nodes for other records.
function VirtualList({ onDelete }) {
  const [first, setFirst] = useState(0);
  const rows = Array.from({ length: Math.min(12, 500 - first) }, (_, slot) => (
    <div key={slot} className="row" style={{ position: "absolute", top: (first + slot) * 30 }}>
      Record {first + slot} <button onClick={() => onDelete(first + slot)}>Delete</button>
    </div>
  ));
  return (
    <div
      aria-label="Records"
      style={{ height: 300, overflow: "auto" }}
      onScroll={(event) => setFirst(Math.floor(event.target.scrollTop / 30))}
    >
      <div style={{ height: 500 * 30, position: "relative" }}>{rows}</div>
    </div>
  );
}

function App() {
  const [state, setState] = useState({ name: "", size: "S", day: "", agreed: false, colour: "None", deleted: null });
  const set = (field) => (value) => setState((old) => ({ ...old, [field]: value }));
  window.state = state;
  return (
    <main>
      <input aria-label="Name" value={state.name} onChange={(event) => set("name")(event.target.value.toUpperCase())} />
      <input aria-label="Frozen" value="fixed" onChange={() => {}} />
      <input aria-label="Day" type="date" value={state.day} onChange={(event) => set("day")(event.target.value)} />
      <select aria-label="Size" value={state.size} onChange={(event) => set("size")(event.target.value)}>
        <option>S</option>
        <option>L</option>
      </select>
      <input
        aria-label="Agree"
        type="checkbox"
        checked={state.agreed}
        onChange={(event) => set("agreed")(event.target.checked)}
      />
      <Dropdown value={state.colour} onChange={set("colour")} />
      <VirtualList onDelete={set("deleted")} />
    </main>
  );
}

createRoot(document.getElementById("root")).render(<App />);
