<?xml version="1.0" encoding="utf-8"?>
{# With no address for the site, a reader resolves the links against the feed's own. #}
{% set base = site.site_url or "../" %}
{% set index = "" if site.cases_shell.use_directory_urls else "index.html" %}
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ id }}</id>
<title>{{ site.site_name }}: fixes, and bugs that are back</title>
<updated>{{ updated.isoformat() }}</updated>
<author><name>{{ site.site_name }}</name></author>
<link rel="self" type="application/atom+xml" href="{{ base }}{{ urls.FEED }}"/>
<link type="text/html" href="{{ base }}{{ urls.CASES }}{{ index }}"/>
{% for entry in entries %}
{% set heading, brief = entry.case.heading, entry.case.brief %}
<entry>
<id>{{ entry.id }}</id>
<title>{{ "Back: " if entry.is_back }}{{ "Not confirmed: " if not brief.is_borne_out }}{{ heading.title|without_backticks }}</title>
<link type="text/html" href="{{ base }}{{ urls.record_url(heading) }}{{ index }}{{ '#current' if entry.is_back }}"/>
<updated>{{ entry.time.isoformat() }}</updated>
<category term="{{ 'regressed' if entry.is_back else 'fix' }}"/>
{% if heading.category %}<category term="{{ heading.category }}"/>
{% endif %}
<summary>{{ heading.id }}, in {{ brief.repo }}.{% if brief.mending() %} {{ brief.mending() }}.{% endif %} Today: {{ brief.pills(entry.case.status)|map("last")|join(", ") }}.{% if brief.symptom %} What went wrong: {{ brief.symptom|without_backticks }}{% endif %}</summary>
</entry>
{% endfor %}
</feed>
