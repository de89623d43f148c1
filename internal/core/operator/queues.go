package operator

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

const (
	customTemplate   = "custom"
	customProperties = "CustomConnectionProperties"

	queueName       = customProperties + "/queue_name"
	topicName       = customProperties + "/topic_name"
	connectionToken = customProperties + "/connection_token"
	namespace       = customProperties + "/namespace"
	brokerHost      = customProperties + "/host"
)

var queueType = field.Field{Name: "queue_type", Kind: field.Keyword, Choices: []string{"SQS", "SERVICEBUS", "REDIS", "KAFKA", "CUSTOM"},
	Help: "The operator: SQS, SERVICEBUS, REDIS or KAFKA. Leave it out for the custom template."}

// BatchBounds say when a batch file is closed. An export may override its connection's.
var BatchBounds = field.List{
	{Name: "max_batch_bytes", Kind: field.IntegerText, Min: 1, Max: 1 << 40, Default: "31457280", Help: "Closes a batch file at this size."},
	{Name: "max_batch_seconds", Kind: field.IntegerText, Min: 1, Max: math.MaxInt32, Default: "900", Help: "Closes a batch file after this long."},
	{Name: "max_batches_per_run", Kind: field.IntegerText, Max: math.MaxInt32, Default: "0", Help: "Ends a run after this many files; 0 is no limit."},
}

var queues = []*Operator{
	queue(&Operator{ID: "sqs", Title: "Amazon SQS", Summary: "Drains an SQS queue into batch files.",
		Keys: []string{customProperties + "/access_id", customProperties + "/access_key"}}, 10, 20, field.List{
		{Name: "queue_name", Kind: field.Text, Use: field.Required, Help: "The queue's name, not its URL.",
			Tidy: matching(`^([\w-]{1,80}|[\w-]{1,75}\.fifo)$`, "must be the queue's name alone: up to 80 letters, digits, - and _, with .fifo ending a FIFO queue.")},
		{Name: "region", Kind: field.Text, Use: field.Required, Tidy: tidyRegion, Help: "The queue's AWS region."},
		secret("access_id", "The access key's id."), secret("access_key", "The secret access key."),
	}),

	queue(&Operator{ID: "servicebus", Title: "Azure Service Bus", Summary: "Drains a Service Bus queue, or a topic's subscription, into batch files.",
		Rules: serviceBusRules, Keys: []string{connectionToken}}, math.MaxInt32, math.MaxInt32, field.List{
		secret("connection_token", "The connection string of a shared access policy."),
		{Name: "namespace", Kind: field.Text, Help: "With auth identity, the namespace's host, such as orders.servicebus.windows.net."},
		{Name: "queue_name", Kind: field.Text, Tidy: orSubQueue(tidyEntity), Help: "The queue to read. Its dead letters are in NAME/$DeadLetterQueue."},
		{Name: "topic_name", Kind: field.Text, Tidy: tidyEntity, Help: "The topic to read, in place of a queue."},
		{Name: "subscription_name", Kind: field.Text, Help: "The topic's subscription.",
			Tidy: orSubQueue(matching(`^[A-Za-z0-9]([\w.-]{0,48}[A-Za-z0-9])?$`, "must be 1 to 50 letters, digits, . _ and -, with a letter or digit at each end."))},
	}),

	queue(&Operator{ID: "redis", Title: "Redis", Summary: "Drains a Redis stream or list into batch files.", Rules: redisRules}, math.MaxInt32, math.MaxInt32, field.List{
		{Name: "queue_name", Kind: field.Verbatim, Use: field.Required, Help: "The key of the stream or list."},
		secret("connection_token", "A redis://, rediss:// or unix:// URL, in place of host and what goes with it."),
		{Name: "host", Kind: field.Text, Tidy: hostBeside("port"), Help: "The server's host name or IP address."},
		{Name: "port", Kind: field.IntegerText, Min: 1, Max: 65535, Default: "6379", Help: "The server's port."},
		secret("access_id", "The user to sign in as."),
		secret("access_key", "That user's password."),
		{Name: "db", Kind: field.IntegerText, Max: math.MaxInt32, Default: "0", Help: "The number of the database."},
		{Name: "consumer_group", Kind: field.Text, Help: "For a stream, the group to read in. This name is AME's own; your agent may use another."},
		{Name: "consumer_name", Kind: field.Text, Help: "For a stream, this consumer in the group. This name is AME's own too."},
	}),

	kafka,
	custom(&Operator{
		ID: customTemplate, Title: "Custom", Summary: "Hands its properties and parameters to an agent of your own.",
		Formats: everyFormat, RowUnit: "whatever the agent counts",
		Rules: []Rule{needs("with queue_name", isSet(queueName), customProperties+"/queue_type")},
		Export: export(field.List{{Name: "filterCondition", Kind: field.Pairs, Open: true, Help: "Parameters for the agent. They may hold time values."}},
			timetoken.Timestamp),
	}, field.List{queueType}),
}

func custom(o *Operator, properties field.List) *Operator {
	o.Type, o.Cycles = api.TypeCustom, schedule.Cycles
	o.Section = section(field.Field{Name: customProperties, Kind: field.Pairs, Open: true, Fields: properties, Help: "Everything that the agent needs to connect."})
	for _, key := range []string{"queue_type", "region", "host", "port"} {
		o.Destination = append(o.Destination, customProperties+"/"+key)
	}
	return o
}

// queue adds what all brokers share, given the most that one receive takes and waits.
func queue(o *Operator, maxReceive, maxWait int64, own field.List) *Operator {
	o.Rules = append(keyRules(o), o.Rules...)
	o.Queue, o.Formats, o.RowUnit = true, jsonOnly, "messages"
	o.Export = export(field.List{{Name: "filterCondition", Kind: field.Pairs, Fields: BatchBounds, Help: "Overrides the connection's batch bounds."}}, timetoken.Timestamp).
		With(ignored("A message is read once, so there is nothing to compare it with."), "enableCDC")
	return custom(o, slices.Concat(field.List{queueType}.With(required("The operator: "+strings.ToUpper(o.ID)+".", nil), queueType.Name), own, BatchBounds, field.List{
		{Name: "receive_batch_size", Kind: field.IntegerText, Min: 1, Max: maxReceive, Help: "The messages to ask for at a time."},
		{Name: "receive_wait_seconds", Kind: field.IntegerText, Max: maxWait, Help: "How long to wait for a message before the run ends."},
	}))
}

var tidyEntity = matching(`^[A-Za-z0-9]([\w./-]{0,258}[A-Za-z0-9])?$`, "must be 1 to 260 letters, digits, . _ - and /, with a letter or digit at each end.")

// subQueue matches the end of the name of a queue's or a subscription's dead letters.
var subQueue = regexp.MustCompile(`(?i)(/\$Transfer)?/\$DeadLetterQueue$`)

func orSubQueue(tidy func(string) (string, string)) func(string) (string, string) {
	return func(text string) (stored, fix string) {
		if _, fix := tidy(subQueue.ReplaceAllString(text, "")); fix != "" {
			return "", fix
		}
		return text, ""
	}
}

// connectionString reads a Service Bus string; ok is false if it is not known.
func connectionString(v Values) (parts map[string]string, ok bool) {
	text, ok := v.readable(connectionToken)
	parts = map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		key, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		parts[strings.ToLower(key)] = value
	}
	return parts, ok
}

// namespaceHost matches a namespace in Azure's public, US government and China clouds.
var namespaceHost = regexp.MustCompile(`(?i)^[a-z][a-z0-9-]{4,48}[a-z0-9]\.servicebus\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)$`)

var serviceBusRules = []Rule{
	needs("with auth identity", hasIdentity, namespace),
	// The agent sends its token to this host.
	refuses(namespace, func(v Values) bool {
		return v.Identity && v.Has(namespace) && !namespaceHost.MatchString(v.Get(namespace))
	},
		"This must be the namespace's host alone, such as orders.servicebus.windows.net."),
	needs("unless topic_name is given", is(topicName, ""), queueName),
	needs("with topic_name", isSet(topicName), customProperties+"/subscription_name"),
	refuses(topicName, func(v Values) bool { return v.Has(topicName) && v.Has(queueName) }, "A connection reads a queue or a topic, not both. Remove queue_name or topic_name."),
	refuses(connectionToken, func(v Values) bool {
		parts, ok := connectionString(v)
		keyed, signed := parts["sharedaccesskeyname"] != "" && parts["sharedaccesskey"] != "", parts["sharedaccesssignature"] != ""
		return ok && (parts["endpoint"] == "" || keyed == signed)
	}, "This must be a whole connection string: Endpoint=sb://HOST/;SharedAccessKeyName=NAME;SharedAccessKey=KEY, or with SharedAccessSignature in place of the last two."),
	refuses(connectionToken, func(v Values) bool {
		parts, _ := connectionString(v)
		entity := subQueue.ReplaceAllString(v.Get(queueName)+v.Get(topicName), "")
		return parts["entitypath"] != "" && v.Has(queueName) != v.Has(topicName) && !strings.EqualFold(subQueue.ReplaceAllString(parts["entitypath"], ""), entity)
	}, "The string's EntityPath is another queue or topic. Use a string for this one, or for the namespace."),
}

var redisURL = regexp.MustCompile(`^(rediss?://(\S*@)?[^\s/@?]+(/\d*)?|unix://\S+?)(\?\S*)?$`)

var redisRules = []Rule{
	needs("unless connection_token is given", is(connectionToken, ""), brokerHost),
	refuses(brokerHost, func(v Values) bool { return v.Has(brokerHost) && v.Has(connectionToken) },
		"The server is given twice, and agents use only one. Remove host or connection_token."),
	refuses(connectionToken, func(v Values) bool {
		text, ok := v.readable(connectionToken)
		return ok && !redisURL.MatchString(text)
	}, "This must be a URL: redis://user:password@host:6379/0, rediss:// for TLS, or unix:///path."),
	warns(customProperties+"/db", func(v Values) bool {
		number, _ := strconv.Atoi(v.Get(customProperties + "/db")) // absent is 0
		return number > 15
	}, "Redis has databases 0 to 15 unless it was set up with more, and a cluster only 0. Check the number."),
	warns(customProperties+"/receive_wait_seconds", is(customProperties+"/receive_wait_seconds", "0"),
		"To Redis a wait of 0 means for ever, so a run on an empty queue may never end. Use 1 or more."),
}
