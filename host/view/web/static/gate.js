// A reload or a link has come without the token: ask again with the one that was kept, or say where to get one.

import { token, withToken } from "./token.js";

if (token && new URLSearchParams(location.search).get("token") !== token) location.replace(withToken(location.href));
else document.querySelector("main").hidden = false;
