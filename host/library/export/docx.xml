{{/* The parts of a Word file (ECMA-376). Each is given the paragraphs; all text passes through xml. */}}

{{define "w"}}xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"{{end}}
{{define "rel"}}http://schemas.openxmlformats.org/officeDocument/2006/relationships{{end}}

{{define "[Content_Types].xml" -}}
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Default Extension="png" ContentType="image/png"/>
<Default Extension="jpeg" ContentType="image/jpeg"/>
<Override PartName="/docProps/core.xml" ContentType="application/vnd.openxmlformats-package.core-properties+xml"/>
<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>
<Override PartName="/word/styles.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.styles+xml"/>
<Override PartName="/word/numbering.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.numbering+xml"/>
<Override PartName="/word/settings.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.settings+xml"/>
</Types>
{{end}}

{{define "_rels/.rels" -}}
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="document" Type="{{template "rel"}}/officeDocument" Target="word/document.xml"/>
<Relationship Id="core" Type="http://schemas.openxmlformats.org/package/2006/relationships/metadata/core-properties" Target="docProps/core.xml"/>
</Relationships>
{{end}}

{{define "docProps/core.xml" -}}
<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:title>{{xml (index (index . 0).Spans 0).Text}}</dc:title>
</cp:coreProperties>
{{end}}

{{define "word/_rels/document.xml.rels" -}}
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="styles" Type="{{template "rel"}}/styles" Target="styles.xml"/>
<Relationship Id="numbering" Type="{{template "rel"}}/numbering" Target="numbering.xml"/>
<Relationship Id="settings" Type="{{template "rel"}}/settings" Target="settings.xml"/>
{{- range $i, $p := .}}
{{- with .Picture}}<Relationship Id="picture{{$i}}" Type="{{template "rel"}}/image" Target="{{pictureName $i .}}"/>{{end}}
{{- range .Spans}}{{with .URL}}<Relationship Id="link{{$i}}" Type="{{template "rel"}}/hyperlink" Target="{{xml .}}" TargetMode="External"/>{{end}}{{end}}
{{- end}}
</Relationships>
{{end}}

{{define "run" -}}
<w:r><w:rPr>
{{- if or .Anchor .URL}}<w:rStyle w:val="Hyperlink"/>{{else if .Aside}}<w:rStyle w:val="Aside"/>{{end}}
{{- if .Bold}}<w:b/><w:bCs/>{{end}}{{if rtl .Text}}<w:rtl/>{{end -}}
</w:rPr><w:t xml:space="preserve">{{xml .Text}}</w:t></w:r>
{{- end}}

{{define "word/document.xml" -}}
<w:document {{template "w"}} xmlns:r="{{template "rel"}}"
  xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
  xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
  xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture">
<w:body>
{{- range $i, $p := .}}
<w:p><w:pPr><w:pStyle w:val="{{.Style}}"/>{{with .Spans}}{{if rtl (index . 0).Text}}<w:bidi/>{{end}}{{end}}</w:pPr>
  {{- with .Anchor}}<w:bookmarkStart w:id="{{$i}}" w:name="{{.}}"/><w:bookmarkEnd w:id="{{$i}}"/>{{end}}
  {{- range .Spans}}
    {{- if .Anchor}}<w:hyperlink w:anchor="{{.Anchor}}">{{template "run" .}}</w:hyperlink>
    {{- else if .URL}}<w:hyperlink r:id="link{{$i}}">{{template "run" .}}</w:hyperlink>
    {{- else}}{{template "run" .}}{{end}}
  {{- end}}
  {{- with .Picture}}
  <w:r><w:drawing><wp:inline><wp:extent {{extent .}}/><wp:docPr id="{{$i}}" name="Picture {{$i}}" descr="The cited picture"/>
    <a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>
      <pic:nvPicPr><pic:cNvPr id="{{$i}}" name="Picture {{$i}}"/><pic:cNvPicPr/></pic:nvPicPr>
      <pic:blipFill><a:blip r:embed="picture{{$i}}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
      <pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {{extent .}}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>
    </pic:pic></a:graphicData></a:graphic>
  </wp:inline></w:drawing></w:r>
  {{- end -}}
</w:p>
{{- end}}
<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>
</w:body>
</w:document>
{{end}}

{{define "word/styles.xml" -}}
<w:styles {{template "w"}}>
<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Georgia" w:hAnsi="Georgia"/><w:sz w:val="22"/><w:szCs w:val="22"/></w:rPr></w:rPrDefault></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>
  <w:pPr><w:spacing w:after="160" w:line="300" w:lineRule="auto"/></w:pPr></w:style>
<w:style w:type="paragraph" w:styleId="BodyText"><w:name w:val="Body Text"/><w:basedOn w:val="Normal"/></w:style>
<w:style w:type="paragraph" w:styleId="Title"><w:name w:val="Title"/><w:basedOn w:val="Normal"/>
  <w:pPr><w:keepNext/><w:spacing w:before="480" w:after="80" w:line="252" w:lineRule="auto"/></w:pPr><w:rPr><w:b/><w:bCs/><w:sz w:val="38"/><w:szCs w:val="38"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Subtitle"><w:name w:val="Subtitle"/><w:basedOn w:val="Normal"/>
  <w:pPr><w:keepNext/><w:spacing w:after="320"/></w:pPr><w:rPr><w:color w:val="666055"/><w:sz w:val="18"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:basedOn w:val="Normal"/>
  <w:pPr><w:keepNext/><w:spacing w:before="320" w:after="100"/><w:outlineLvl w:val="0"/></w:pPr><w:rPr><w:b/><w:bCs/><w:sz w:val="26"/><w:szCs w:val="26"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="ListBullet"><w:name w:val="List Bullet"/><w:basedOn w:val="Normal"/>
  <w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:spacing w:after="80"/></w:pPr></w:style>
<w:style w:type="paragraph" w:customStyle="1" w:styleId="Source"><w:name w:val="Source"/><w:basedOn w:val="Normal"/>
  <w:pPr><w:keepNext/><w:spacing w:after="60" w:line="264" w:lineRule="auto"/></w:pPr><w:rPr><w:sz w:val="19"/><w:szCs w:val="19"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Quote"><w:name w:val="Quote"/><w:basedOn w:val="Normal"/>
  <w:pPr><w:pBdr><w:left w:val="single" w:sz="12" w:space="8" w:color="D8D1C3"/></w:pBdr><w:spacing w:line="264" w:lineRule="auto"/><w:ind w:left="280"/></w:pPr>
  <w:rPr><w:sz w:val="19"/><w:szCs w:val="19"/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Hyperlink"><w:name w:val="Hyperlink"/><w:rPr><w:color w:val="{{accent}}"/></w:rPr></w:style>
<w:style w:type="character" w:customStyle="1" w:styleId="Aside"><w:name w:val="Aside"/><w:rPr><w:color w:val="666055"/></w:rPr></w:style>
</w:styles>
{{end}}

{{define "word/numbering.xml" -}}
<w:numbering {{template "w"}}>
<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="bullet"/><w:pStyle w:val="ListBullet"/><w:lvlText w:val="•"/>
  <w:pPr><w:ind w:left="360" w:hanging="280"/></w:pPr></w:lvl></w:abstractNum>
<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
</w:numbering>
{{end}}

{{define "word/settings.xml" -}}
<w:settings {{template "w"}}>
<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>
</w:settings>
{{end}}
