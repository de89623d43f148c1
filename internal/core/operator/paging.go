package operator

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
)

const (
	pagingType      = "paging/type"
	pagingNextPath  = "paging/nextPath"
	pagingField     = "paging/recordField"
	pagingParameter = "paging/parameter"
	pagingStart     = "paging/start"
)

var pagingFields = field.List{
	{Name: "recordsPath", Kind: field.Text, Sparse: true, Tidy: tidyAnswerPath, Mistaken: []string{"dataPath", "itemsPath", "dataSelector"},
		Help: "Where each answer has its list of records, such as data or result.items. Left out, the answer is the list, or one record."},
	{Name: "paging", Kind: field.Object, Sparse: true, Mistaken: []string{"pagination", "paginator"},
		Help: "How the API leads to its next page. Left out, one request is all. A page's size is a parameter like any other.", Fields: field.List{
			{Name: "type", Kind: field.Keyword, Use: field.Required,
				Choices: keywords(api.PagingLink, api.PagingNextURL, api.PagingCursor, api.PagingOffset, api.PagingPage),
				Help:    "Use link for a Link header, nextUrl or cursor for a value in the answer, or offset or page to count."},
			{Name: "nextPath", Kind: field.Text, Sparse: true, Tidy: tidyAnswerPath, Mistaken: []string{"path", "next", "cursorPath", "nextUrlPath"},
				Help: "Where the answer has the next URL or cursor, such as links.next or @odata.nextLink."},
			{Name: "recordField", Kind: field.Text, Sparse: true, Tidy: tidyAnswerPath,
				Help: "In place of nextPath, the field of a page's last record that is the next cursor, such as id."},
			{Name: "parameter", Kind: field.Text, Sparse: true, Tidy: matching(`^[^\s=&?#]+$`, "must be a parameter's name alone, such as page or $skip."),
				Mistaken: []string{"param", "cursorParam", "offsetParam", "pageParam"},
				Help:     "The request's parameter for the cursor, the offset or the page's number."},
			{Name: "start", Kind: field.Integer, Max: math.MaxInt32, Sparse: true, Mistaken: []string{"firstPage", "startPage"},
				Help: "The number of the first page, 0 or 1, as the API counts. For offset it is 0 if left out."},
		}},
}

// foreignPath matches what JSONPath, JMESPath and JSON pointers have, and a name seldom does.
var foreignPath = regexp.MustCompile(`[\[\]*/\\"']|^\.|\.$|\.\.|(^|\.)\d+(\.|$)`)

// tidyAnswerPath takes a JSONPath that says no more than a path with dots.
func tidyAnswerPath(text string) (stored, fix string) {
	stored = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(text, "$."), "[*]"), "[]")
	switch {
	case stored == "$" || stored == "":
		return "", "leads to the answer itself. Leave it out."
	case foreignPath.MatchString(stored):
		return "", "must be names with dots between, such as result.items or @odata.nextLink, with no quotes, slashes or backslashes. It cannot lead into a list."
	}
	return stored, ""
}

func pagesBy(types ...api.PagingType) func(Values) bool { return is(pagingType, keywords(types...)...) }

// pagingRules leave nothing to a guess, since a wrong one would end a run early or pass over a page.
var pagingRules = slices.Concat([]Rule{
	needs("with nextUrl", pagesBy(api.PagingNextURL), pagingNextPath),
	{Holds: func(v Values) bool { return pagesBy(api.PagingCursor)(v) && !v.Has(pagingField) },
		When: "with cursor, unless recordField is given", Needs: []string{pagingNextPath}, Instead: pagingField},
	needs("with cursor, offset or page", pagesBy(api.PagingCursor, api.PagingOffset, api.PagingPage), pagingParameter),
	needs("with page", pagesBy(api.PagingPage), pagingStart),
	refuses(pagingField, func(v Values) bool { return v.Has(pagingField) && v.Has(pagingNextPath) }, "recordField takes the place of nextPath. Keep one of the two."),
	refuses(pagingParameter, func(v Values) bool {
		return pagesBy(api.PagingOffset, api.PagingPage)(v) && setsParameter(v, v.Get(pagingParameter))
	},
		"The agent counts this parameter up, and apiPath or filterCondition gives it a value too. Remove it there."),
	warns("filterColumn", func(v Values) bool {
		return v.Has("recordsPath") && strings.HasPrefix(v.Get("filterColumn"), v.Get("recordsPath")+".")
	},
		"filterColumn names a field of each record. Leave recordsPath out of it, unless the records have such a field themselves."),
},
	onlyFor(pagingNextPath, api.PagingNextURL, api.PagingCursor),
	onlyFor(pagingField, api.PagingCursor),
	onlyFor(pagingParameter, api.PagingCursor, api.PagingOffset, api.PagingPage),
	onlyFor(pagingStart, api.PagingOffset, api.PagingPage),
)

// onlyFor refuses a field that the type does not read, since that is a sign of the wrong type.
func onlyFor(path string, types ...api.PagingType) []Rule {
	return []Rule{refuses(path, func(v Values) bool { return v.Has(path) && v.Has(pagingType) && !pagesBy(types...)(v) },
		"This goes only with the type "+strings.Join(keywords(types...), " or ")+". Remove it, or change the type.")}
}

func setsParameter(v Values, name string) bool {
	_, query, _ := strings.Cut(v.Get("apiPath"), "?")
	return name != "" && (v.Node.Get("filterCondition").Get(name) != nil || strings.Contains("&"+query, "&"+name+"="))
}
