// SPDX-License-Identifier: GPL-2.0-or-later
// The view lives in the URL's fragment, so that a reload, a copied link and Back all keep it.
// Controls only ask for changes, and are themselves drawn from it. Its values are text that anyone may have typed.
/* exported ViewState */

class ViewState {
	constructor(onChange) {
		this.onChange = onChange;
		this.read();
		// A browser may put old values back into the controls when it returns to the page.
		for (const type of ["popstate", "pageshow"])
			addEventListener(type, () => {
				this.read();
				onChange();
			});
	}

	read() {
		this.values = new URLSearchParams(location.hash.slice(1));
		this.lastKey = null;
	}

	get(key) {
		return this.values.get(key) || "";
	}

	// A whole number below limit, or else 0.
	index(key, limit) {
		const value = Number(this.get(key));

		return Number.isInteger(value) && value > 0 && value < limit ? value : 0;
	}

	// An empty value or 0 removes its key. Successive changes with one stepName are one step for Back.
	set(changes, stepName) {
		const before = this.values.toString();

		for (const [key, value] of Object.entries(changes))
			value ? this.values.set(key, value) : this.values.delete(key);
		if (this.values.toString() !== before) {
			this.store(stepName && stepName === this.lastKey ? "replaceState" : "pushState");
			this.lastKey = stepName;
		}
		this.onChange();
	}

	store(method) {
		try {
			history[method](null, "", `${location.href.split("#")[0]}#${this.values}`);
		} catch (error) {
			// A sandboxed frame has no history, but the view can still change.
		}
	}
}
