// Runs only in sessions with headers. A prefetch cannot be given them, so the rules that would start one are removed.
new MutationObserver(() => {
  for (const script of [...document.scripts]) if (script.type.toLowerCase() === "speculationrules") script.remove();
}).observe(document, { childList: true, subtree: true });
