package wire

// ResultRetracted is the step of a timeline at which a worker took back the result that stood.
const ResultRetracted EventType = "result_retracted"
