export const byId = (id) => document.getElementById(id);

export function createElement(tag, ...children) {
  const created = document.createElement(tag);
  created.append(...children);
  return created;
}

// Rewriting the same text would make a screen reader repeat it.
export function setText(target, value) {
  if (target.textContent !== String(value)) target.textContent = value;
}

// Unlike the disabled attribute, this leaves the keyboard's focus where it is.
export function setEnabled(button, enabled) {
  button.setAttribute('aria-disabled', !enabled);
}

/** Posts to one of the launcher's controls unless its button is disabled, and shows any error. */
export async function postControl(button, path, errorLine) {
  if (button.matches('[aria-disabled="true"], [aria-busy="true"]')) return;
  button.setAttribute('aria-busy', true);
  errorLine.textContent = '';
  try {
    const response = await fetch(path, { method: 'POST' });
    if (!response.ok) errorLine.textContent = await response.text();
  } catch {
    errorLine.textContent = 'The demo did not respond.';
  }
  button.removeAttribute('aria-busy');
}
