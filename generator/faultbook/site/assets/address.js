// The state of a page's form, kept in its URL.

export function writeAddress(state) {
  history.replaceState(history.state, "", Object.assign(new URL(location), { search: state }));
}

// Call `read` with the URL's parameters, now and whenever they are no longer what `stateOf` gives.
// Instant navigation follows a link to the same page, or goes back to it, without loading it again.
export function followAddress(form, stateOf, read) {
  const page = location.pathname;
  const catchUp = () => {
    const given = new URLSearchParams(location.search);
    if (!form.isConnected) following.unsubscribe();
    else if (location.pathname === page && String(given) !== String(stateOf())) read(given);
  };
  const following = window.location$?.subscribe(() => setTimeout(catchUp));
  read(new URLSearchParams(location.search));
}
