<?xml version="1.0" encoding="UTF-8"?>
<Ableton MajorVersion="5" MinorVersion="12.0_12049">
<LiveSet>
<Tracks><AudioTrack Id="3"><Name><EffectiveName Value="Drums" /></Name></AudioTrack></Tracks>
<MainTrack>
<AutomationEnvelopes><Envelopes>
<AutomationEnvelope Id="0"><EnvelopeTarget><PointeeId Value="10" /></EnvelopeTarget>
<Automation><Events>
<EnumEvent Id="0" Time="-63072000" Value="201" />
<EnumEvent Id="1" Time="4" Value="200" />
<EnumEvent Id="2" Time="7" Value="302" />
</Events></Automation></AutomationEnvelope>
<AutomationEnvelope Id="1"><EnvelopeTarget><PointeeId Value="8" /></EnvelopeTarget>
<Automation><Events>
<FloatEvent Id="0" Time="-63072000" Value="120" />
<FloatEvent Id="1" Time="4" Value="120" />
<FloatEvent Id="2" Time="4" Value="60" />
<FloatEvent Id="3" Time="7" Value="60" />
<FloatEvent Id="4" Time="8" Value="120" />
</Events></Automation></AutomationEnvelope>
<AutomationEnvelope Id="2"><EnvelopeTarget><PointeeId Value="6" /></EnvelopeTarget>
<Automation><Events><FloatEvent Id="0" Time="0" Value="0.5" /></Events></Automation></AutomationEnvelope>
</Envelopes></AutomationEnvelopes>
<DeviceChain><Mixer>
<Volume><Manual Value="1" /><AutomationTarget Id="6" /></Volume>
<Tempo><Manual Value="97" /><AutomationTarget Id="8" /></Tempo>
<TimeSignature><Manual Value="201" /><AutomationTarget Id="10" /></TimeSignature>
</Mixer></DeviceChain>
</MainTrack>
<Locators><Locators>
<Locator Id="1"><Time Value="8" /><Name Value="剑 &amp; é" /><Annotation Value="loud" /></Locator>
<Locator Id="0"><Time Value="3" /><Name Value="sword" /><Annotation Value="" /></Locator>
</Locators></Locators>
</LiveSet>
</Ableton>
