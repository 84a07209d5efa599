// HTML that the server has rendered and escaped. An element, not a component: Chainlit evaluates this file
// again at each change, and a new component would forget what the person had opened or typed.
export default <div className="chat-view" dangerouslySetInnerHTML={{ __html: props.html }} />;
