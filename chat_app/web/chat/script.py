"""Chainlit's script, edited where it has no setting for what we need.

Chainlit is pinned and archived, so its minified names do not change. The edits call `window.frontdesk`,
which public/chat/main.js defines.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path

from chainlit.server import build_dir

ASSETS = Path(build_dir, "assets")
_ORIGINAL = ASSETS / "index-B2u6IBgX.js"
_STEP_NAME = (
    'r?f.jsxs(f.Fragment,{children:[f.jsx(Ot,{path:"chat.messages.status.using"})," ",o]}):'
    'f.jsxs(f.Fragment,{children:[f.jsx(Ot,{path:"chat.messages.status.used"})," ",o]})'
)

_EDITS = {
    # Markdown takes its plugins from us, for the message that it draws. A change of links draws it again.
    "Zp=({allowHtml:t,": "Zp=({message:message,allowHtml:t,",
    "E.useMemo(()=>{let l=[O9n,D8n,CMn,I9n];return e&&(l=[...l,G8n]),l},[e])": (
        "frontdesk.markdownPlugins({cursor:O9n,gfm:D8n},message)"
    ),
    "refElements:u,children:c}": "refElements:u,message:t,children:c}",
    "QOe=t=>({id:t.id,": "QOe=t=>({id:t.id,links:t.links,",
    # A step's name holds its whole heading, so that "Cost" need not follow "Used".
    f"{_STEP_NAME}}}),": "frontdesk.stepName(o,f.jsx)}),",
    f"{_STEP_NAME}}})}})}}": "frontdesk.stepName(o,f.jsx)})})}",
    # Copy gives a message's `copy`, if its output had to be escaped.
    "{content:t.output,contentRef:r}": "{content:t.copy??t.output,contentRef:r}",
    # Requests, the socket and each message pass through public/chat/connection.js.
    "await fetch(this.buildEndpoint(e),": "await frontdesk.request(this.buildEndpoint(e),",
    "G8(H,{path:_e,": "G8(H,{query:frontdesk.query,path:_e,",
    'ee.on("resume_thread_error",Q=>{U(Q)})': "frontdesk.adoptSocket(ee,Qn)",
    'l(oe=>K0(oe,X)),e==null||e.socket.emit("client_message",{message:X,fileReferences:V})': (
        "frontdesk.sendMessage({message:X,fileReferences:V})&&l(oe=>K0(oe,X))"
    ),
    # The attachments of a message that meets "busy" go back into the box.
    "v?Z(i):ne(i,d,s==null?void 0:s.id)": "v?Z(i):(frontdesk.noteAttached(d,h),ne(i,d,s==null?void 0:s.id))",
    # A resent message may turn out to be in another conversation, whose address is under the chat's path.
    "window.location.href=`/thread/${Q.id}`": "frontdesk.visit(`/thread/${Q.id}`)",
    # Its cookie would tie every tab to the newest one's replica.
    "await t.stickyCookie(e)": "",
    # A socket that cannot connect is no reason to leave the conversation's address.
    'E.useEffect(()=>{t===o&&i!=null&&i.error&&(Qn.error("Couldn\'t resume chat"),e("/"))},[i,o,t]),': "",
    # Deleting a conversation moves no tab by itself: the server tells those that show it.
    "(l===o||l===c)&&(s(),await new Promise(Z=>setTimeout(Z,300))),": "",
    'G.id!==l)}}),i("/"),': "G.id!==l)}}),",
    # The search box asks again each time it opens.
    "E.useEffect(()=>(d(a),()=>{d.cancel()}),[a,d])": (
        "E.useEffect(()=>(n?d(a):s([]),()=>{d.cancel()}),[a,d,n])"
    ),
    f"//# sourceMappingURL={_ORIGINAL.name}.map": "",
}
ADDRESS = f"/chainlit.js?edits={sha256(repr((_ORIGINAL.name, _EDITS)).encode()).hexdigest()[:12]}"
"""It changes with the edits, so a browser may cache the script forever."""


@cache
def edited() -> bytes:
    script = _ORIGINAL.read_bytes()
    for old, new in _EDITS.items():
        before, after = script.split(old.encode())  # Fails unless it occurs exactly once.
        script = before + new.encode() + after
    return script
